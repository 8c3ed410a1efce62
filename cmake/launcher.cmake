# The launcher: bin/cuwhy.
