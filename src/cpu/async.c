// Asynchronous copies, which finish at once here, and the mbarrier objects that wait for them.
#include "cpu/access.h"
#include "cpu/handlers.h"

#include <string.h>

// The ISA leaves the layout of these 8 bytes open.
struct mbarrier {
    uint64_t expected : 20, pending : 20;
    int64_t transactions : 23;
    uint64_t phase : 1;
};

static struct mbarrier *mbarrier_at(struct warp *warp, const struct op *op, unsigned address, unsigned lane)
{
    return (struct mbarrier *)access_lane(
        warp, &(struct access){op, &op->addresses[address], ACCESS_ATOMIC, 8, 8}, lane);
}

static void mbarrier_update(struct mbarrier *barrier, uint32_t arrivals, int32_t transaction_bytes)
{
    barrier->pending -= arrivals;
    barrier->transactions += transaction_bytes;
    if (!barrier->pending && !barrier->transactions) {
        barrier->phase ^= 1;
        barrier->pending = barrier->expected;
    }
}

// Returns the instruction's result: for an arrival, the phase that it arrived in.
static uint64_t mbarrier_apply(const struct op *op, struct mbarrier *barrier, uint64_t operand)
{
    const struct ptx_form *form = op->form;
    uint64_t phase = barrier->phase;
    if (ptx_has(form, MOD_TEST_WAIT) || ptx_has(form, MOD_TRY_WAIT))
        return predicate_bits(phase != (operand & 1));
    bool expects = ptx_has(form, MOD_EXPECT_TX), drops = ptx_has(form, MOD_ARRIVE_DROP);
    uint32_t arrivals = !drops && !ptx_has(form, MOD_ARRIVE) ? 0 : op->in_count > 1 && !expects ? operand : 1;
    if (ptx_has(form, MOD_INIT)) {
        *barrier = (struct mbarrier){.expected = operand, .pending = operand};
    } else if (!ptx_has(form, MOD_INVAL)) {
        barrier->expected -= drops ? arrivals : 0;
        mbarrier_update(barrier, arrivals, expects ? operand : ptx_has(form, MOD_COMPLETE_TX) ? -operand : 0);
    }
    return phase;
}

void step_mbarrier(struct warp *warp, const struct op *op, lane_mask mask)
{
    EACH_ACTIVE_LANE (lane, mask) {
        struct mbarrier *barrier = mbarrier_at(warp, op, 0, lane);
        lane_set(warp, op->d, lane,
                 barrier ? mbarrier_apply(op, barrier, lane_get(warp, op->b, lane)) : ALL_LANES);
    }
}

void step_copy_arrive(struct warp *warp, const struct op *op, lane_mask mask)
{
    EACH_ACTIVE_LANE (lane, mask) {
        struct mbarrier *barrier = mbarrier_at(warp, op, 0, lane);
        // Without .noinc it also raises the pending count, so the two cancel.
        if (barrier && ptx_has(op->form, MOD_NOINC))
            mbarrier_update(barrier, 1, 0);
    }
}

static void copy(struct warp *warp, const struct op *op, unsigned lane, uint32_t bytes, uint32_t source_bytes,
                 uint32_t align_bytes)
{
    struct access source = {op, &op->addresses[1], ACCESS_READ, source_bytes, align_bytes};
    struct access destination = {op, &op->addresses[0], ACCESS_WRITE, bytes, align_bytes};
    const uint8_t *from = source_bytes ? access_lane(warp, &source, lane) : NULL;
    uint8_t *to = bytes ? access_lane(warp, &destination, lane) : NULL;
    size_t copied = from ? source_bytes : 0;
    if (to && from)
        memmove(to, from, copied);
    if (to)
        memset(to + copied, 0, bytes - copied);
}

void step_copy_async(struct warp *warp, const struct op *op, lane_mask mask)
{
    // The fourth operand is how much to read, or whether to read nothing; a wide one is a cache policy.
    const struct ptx_operand *fourth =
        op->in_count > 3 && !(op->in[3] & SLOT_WIDE) ? &op_instruction(op)->operands[3] : NULL;
    bool is_flag = fourth && fourth->kind == OPERAND_REGISTER &&
                   op->place.function->registers.items[fourth->index] == TYPE_PRED;
    EACH_ACTIVE_LANE (lane, mask) {
        uint32_t bytes = lane_get(warp, op->c, lane),
                 limit = fourth ? lane_get(warp, op->in[3], lane) : bytes;
        copy(warp, op, lane, bytes, is_flag ? (limit ? 0 : bytes) : min_u64(limit, bytes), bytes);
    }
}

void step_copy_bulk(struct warp *warp, const struct op *op, lane_mask mask)
{
    EACH_ACTIVE_LANE (lane, mask) {
        uint32_t bytes = lane_get(warp, op->c, lane);
        copy(warp, op, lane, bytes, bytes, 16);
        struct mbarrier *barrier = ptx_has(op->form, MOD_MBARRIER) ? mbarrier_at(warp, op, 2, lane) : NULL;
        if (barrier)
            mbarrier_update(barrier, 0, -bytes);
    }
}
