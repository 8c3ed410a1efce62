"""Frees, copies, handles and device pointers in host code, in shapes beyond the cases."""

import pytest

SOURCE = "host_misuse.cu"
MISUSES = [
    ("free-host-memory", "invalid-free", "global variable"),
    ("free-address-of", "invalid-free", "stack"),
    ("free-pinned", "invalid-free", "cudaFreeHost"),
    ("free-host-of-device", "invalid-free", "`cudaFree`"),
    ("free-host-of-managed", "invalid-free", "`cudaFree`"),
    ("free-variable", "invalid-free", "table"),
    ("free-end", "invalid-free", "1000 bytes past"),
    ("free-async-twice", "invalid-free", "second time"),
    ("free-after-reset", "invalid-free", "cudaDeviceReset"),
    ("unregister-pinned", "invalid-free", "cudaFreeHost"),
    ("copy-one-more", "invalid-copy", "1001"),
    ("copy-from-offset", "invalid-copy", "1000-byte"),
    ("copy-past-end", "invalid-copy", "1000-byte"),
    ("copy-into-pinned", "invalid-copy", "pinned"),
    ("copy-negative", "invalid-copy", "1000-byte"),
    ("copy-freed", "invalid-copy", "freed"),
    ("copy-null", "invalid-copy", "null"),
    ("copy-reversed", "invalid-copy", "cudaMemcpyHostToDevice"),
    ("copy-2d", "invalid-copy", "2048-byte"),
    ("copy-3d", "invalid-copy", "2048-byte"),
    ("set-too-much", "invalid-copy", "4000"),
    ("set-host", "invalid-copy", "host"),
    ("event-destroyed", "api-error", "an event"),
    ("stream-destroyed-twice", "api-error", "a stream"),
    ("stream-after-reset", "api-error", "a stream"),
    ("host-memcpy", "device-pointer-on-host", "read"),
    ("host-write", "device-pointer-on-host", "write"),
    ("host-free", "device-pointer-on-host", "1000-byte"),
]


@pytest.mark.parametrize("device", ["cpu", "gpu-on-cpu"])
@pytest.mark.parametrize(("mode", "kind", "words"), MISUSES)
def test_misuse_is_explained_at_its_line(build, cuwhy, line_of, device, mode, kind, words):
    result = cuwhy(build(SOURCE), mode, device=device)
    assert result.kinds == [kind], result.stderr
    assert result.findings[0]["severity"] == "error"
    assert result.findings[0]["location"]["line"] == line_of(SOURCE, f'"{mode}") ')
    assert words in result.stderr
    assert "cudaSuccess" not in result.stdout


@pytest.mark.parametrize("device", ["cpu", "gpu-on-cpu"])
def test_calls_at_the_edge_of_right_are_clean(build, cuwhy, device):
    cuwhy(build(SOURCE), "right", device=device).assert_clean()
