// Asynchronous copies, which finish at once here, and the mbarrier objects that wait for them.
#include "cpu/access.h"
#include "cpu/handlers.h"
#include "cpu/shadow/undefined.h"

#include <string.h>

// The ISA leaves the layout of these 8 bytes open.
struct mbarrier {
    uint64_t expected : 20, pending : 20;
    int64_t transactions : 23;
    uint64_t phase : 1;
};

static struct mbarrier *mbarrier_at(struct warp *warp, const struct op *op, unsigned address, unsigned lane)
{
    enum access_kind kind = ptx_has(op->form, MOD_INIT) ? ACCESS_WRITE : ACCESS_ATOMIC;
    return (struct mbarrier *)access_lane(
        warp, &(struct access){op, &op->addresses[address], kind, 8, 8, NULL}, lane);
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

// A late waiter must not learn from those who have already arrived in the next phase.
static uint64_t phase_location(device_address mbarrier, uint64_t phase)
{
    return mbarrier + phase % 2;
}

void step_mbarrier(struct warp *warp, const struct op *op, lane_mask mask)
{
    EACH_ACTIVE_LANE (lane, mask) {
        struct mbarrier *barrier = mbarrier_at(warp, op, 0, lane);
        device_address address = access_address(warp, op->addresses, lane);
        uint64_t operand = lane_get(warp, op->b, lane);
        uint64_t result = barrier ? mbarrier_apply(op, barrier, operand) : ALL_LANES;
        lane_set(warp, op->d, lane, result);
        if (!barrier || !warp->block->grid->tracks_races)
            continue;
        if (ptx_has(op->form, MOD_ARRIVE) || ptx_has(op->form, MOD_ARRIVE_DROP)) {
            causality_release(warp, op->form, lane, phase_location(address, result));
        } else if (op->is_polling && result) {
            copies_land(warp->block, address, phase_location(address, operand));
            causality_acquire(warp, op->form, lane, phase_location(address, operand));
        }
    }
}

void mbarrier_describe(struct warp *warp, const struct op *op, device_address address,
                       struct finding *finding)
{
    struct window window;
    if (!access_window(warp, op->addresses, address, &window) ||
        !range_holds(window.start, window.bytes, address, sizeof(struct mbarrier)))
        return;
    const struct mbarrier *barrier = (const struct mbarrier *)(window.host + (address - window.start));
    finding->cause = CAUSE_BARRIER_INCOMPLETE;
    finding->subject = "mbarrier";
    finding->actual = barrier->expected - barrier->pending;
    finding->limit = barrier->expected;
}

void step_copy_group(struct warp *warp, const struct op *op, lane_mask mask)
{
    if (!ptx_has(op->form, MOD_WAIT_GROUP))
        copies_commit(warp, mask);
    if (!ptx_has(op->form, MOD_COMMIT_GROUP))
        copies_wait(warp, mask, op->in_count ? lane_get(warp, op->a, first_lane(mask)) : 0);
}

void step_copy_arrive(struct warp *warp, const struct op *op, lane_mask mask)
{
    EACH_ACTIVE_LANE (lane, mask) {
        struct mbarrier *barrier = mbarrier_at(warp, op, 0, lane);
        copies_bind(warp, lane, access_address(warp, op->addresses, lane));
        // Without .noinc it also raises the pending count, so the two cancel.
        if (barrier && ptx_has(op->form, MOD_NOINC))
            mbarrier_update(barrier, 1, 0);
    }
}

static void copy(struct warp *warp, const struct op *op, unsigned lane, uint32_t bytes, uint32_t source_bytes,
                 uint32_t align_bytes)
{
    struct window from_window, to_window;
    struct access source = {op, &op->addresses[1], ACCESS_READ, source_bytes, align_bytes, &from_window};
    struct access destination = {op, &op->addresses[0], ACCESS_WRITE, bytes, align_bytes, &to_window};
    const uint8_t *from = source_bytes ? access_lane(warp, &source, lane) : NULL;
    uint8_t *to = bytes ? access_lane(warp, &destination, lane) : NULL;
    size_t copied = from ? source_bytes : 0;
    if (to && from)
        memmove(to, from, copied);
    if (to)
        memset(to + copied, 0, bytes - copied);
    const struct grid *grid = warp->block->grid;
    if (to && from && to_window.shadow && grid->tracks_undefined)
        undefined_copy(&to_window, access_address(warp, destination.operand, lane), &from_window,
                       access_address(warp, source.operand, lane), copied);
    if (to && to_window.may_race && !to_window.is_global)
        copies_issue(warp, lane, to, bytes,
                     op->address_count > 2 ? access_address(warp, &op->addresses[2], lane) : 0);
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
