package io.ringstream.internal.fetch;

import static io.ringstream.internal.transport.FetchLimiter.MAX_REPLY_BYTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FetchBudgetTest {
    private static final int LIMIT_BYTES = 8 * MAX_REPLY_BYTES;

    private final EventScheduler scheduler = new EventScheduler(1, null);
    private final List<String> resumedWaiters = new ArrayList<>();
    private long limitBytes = LIMIT_BYTES;
    private final FetchBudget budget = new FetchBudget(new SimulatedLoop(scheduler), () -> limitBytes);

    @Test
    void reservationsAndBufferedBytesShareTheLimit() {
        budget.addBufferedBytes(LIMIT_BYTES / 2);

        for (int readCount = 0; readCount < 4; readCount++) {
            assertTrue(budget.tryReserve(MAX_REPLY_BYTES, () -> {}));
        }

        assertFalse(budget.tryReserve(1, () -> {}));
        assertEquals(LIMIT_BYTES, budget.getUsedBytes());
    }

    @Test
    void smallReadsLeaveCapacityForTheLargestRead() {
        budget.addBufferedBytes(LIMIT_BYTES - 2 * MAX_REPLY_BYTES);
        assertTrue(budget.checkCapacity(() -> {}));

        assertFalse(budget.tryReserve(3 * MAX_REPLY_BYTES, () -> {}));

        assertFalse(budget.tryReserve(1, () -> {}));
    }

    @Test
    void readAboveTheLimitStartsWhileHalfOfTheLimitIsFree() {
        limitBytes = 1000;
        budget.addBufferedBytes(501);
        assertFalse(budget.tryReserve(5000, () -> {}));

        budget.addBufferedBytes(-1);

        assertTrue(budget.tryReserve(5000, () -> {}));
    }

    @Test
    void waitersResumeOnceEachInOrderWhileThereIsCapacity() {
        budget.addBufferedBytes(LIMIT_BYTES);
        Runnable firstWaiter = createReservingWaiter("first");
        assertFalse(budget.checkCapacity(firstWaiter));
        assertFalse(budget.checkCapacity(createReservingWaiter("second")));
        assertFalse(budget.checkCapacity(firstWaiter));

        budget.addBufferedBytes(-MAX_REPLY_BYTES);
        budget.resumeWaitingFetchers();
        assertEquals(List.of("first"), resumedWaiters);

        budget.addBufferedBytes(-LIMIT_BYTES / 2);
        budget.resumeWaitingFetchers();
        assertEquals(List.of("first", "second"), resumedWaiters);
    }

    @Test
    void releaseResumesWaitersInALaterTask() {
        assertTrue(budget.tryReserve(LIMIT_BYTES, () -> {}));
        assertFalse(budget.checkCapacity(createReservingWaiter("first")));

        budget.release(LIMIT_BYTES);
        assertEquals(List.of(), resumedWaiters);

        scheduler.runFor(10);
        assertEquals(List.of("first"), resumedWaiters);
    }

    private Runnable createReservingWaiter(String name) {
        return () -> {
            resumedWaiters.add(name);
            assertTrue(budget.tryReserve(MAX_REPLY_BYTES, () -> {}));
        };
    }
}
