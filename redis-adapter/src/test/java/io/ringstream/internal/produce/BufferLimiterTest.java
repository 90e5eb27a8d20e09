package io.ringstream.internal.produce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class BufferLimiterTest {
    private static final int LIMIT_BYTES = 1000;

    private final BufferLimiter limiter = new BufferLimiter(LIMIT_BYTES);

    @Test
    void smallRecordsDoNotOvertakeALargeWaiter() throws InterruptedException {
        assertTrue(limiter.tryOvercommit(LIMIT_BYTES));
        try (var large = limiter.createReservation(600);
                var small = limiter.createReservation(10)) {
            assertFalse(large.awaitGrant(false));

            limiter.release(500);
            assertFalse(limiter.tryReserve(10, false));
            assertFalse(small.awaitGrant(false));

            limiter.release(100);
            assertTrue(large.awaitGrant(false));
            assertFalse(small.awaitGrant(false));

            limiter.release(10);
            assertTrue(small.awaitGrant(false));
        }
        assertEquals(LIMIT_BYTES, limiter.getUsedBytes());
    }

    @Test
    void waiterOfABlockedPartitionDelaysNoOtherPartition() throws InterruptedException {
        assertTrue(limiter.tryOvercommit(700));
        try (var blocked = limiter.createReservation(100)) {
            assertFalse(blocked.awaitGrant(true));

            assertFalse(limiter.tryReserve(10, true));
            assertTrue(limiter.tryReserve(10, false));
            assertTrue(blocked.awaitGrant(false));
        }
    }

    @Test
    void cancelledWaiterReleasesItsBytesAndQueuePosition() throws InterruptedException {
        assertTrue(limiter.tryOvercommit(900));
        try (var neverGranted = limiter.createReservation(500)) {
            assertFalse(neverGranted.awaitGrant(false));
        }
        assertTrue(limiter.tryReserve(100, false));

        try (var grantedTooLate = limiter.createReservation(500)) {
            assertFalse(grantedTooLate.awaitGrant(false));
            limiter.release(LIMIT_BYTES);
        }
        assertEquals(0, limiter.getUsedBytes());
    }

    @Test
    @Timeout(60)
    void concurrentCallersAreAllServedWithinTheLimit() throws Exception {
        var reservedBytes = new AtomicLong();
        try (ExecutorService threads = Executors.newFixedThreadPool(6)) {
            var callers = IntStream.range(0, 6)
                    .<Callable<Long>>mapToObj(seed -> () -> acquireRepeatedly(new Random(seed), reservedBytes))
                    .toList();
            for (Future<Long> peakBytes : threads.invokeAll(callers)) {
                assertTrue(peakBytes.get() <= LIMIT_BYTES);
            }
        }
        assertEquals(0, limiter.getUsedBytes());
    }

    /** Returns the largest sum of held bytes that it saw. */
    private long acquireRepeatedly(Random random, AtomicLong reservedBytes) throws InterruptedException {
        long peakBytes = 0;
        for (int round = 0; round < 500; round++) {
            int bytes = 1 + random.nextInt(random.nextInt(10) == 0 ? LIMIT_BYTES : 100);
            boolean blocked = random.nextInt(5) == 0;
            try (var reservation = limiter.createReservation(bytes)) {
                boolean acquired = limiter.tryReserve(bytes, blocked);
                while (!acquired) {
                    acquired = reservation.awaitGrant(blocked);
                }
            }
            peakBytes = Math.max(peakBytes, reservedBytes.addAndGet(bytes));
            reservedBytes.addAndGet(-bytes);
            limiter.release(bytes);
        }
        return peakBytes;
    }

    @Test
    void overcommitEndsAtTwiceTheLimit() {
        var small = new BufferLimiter(100);

        assertTrue(small.tryOvercommit(100));
        assertTrue(small.tryOvercommit(100));
        assertFalse(small.tryOvercommit(1));
        assertEquals(200, small.getUsedBytes());
    }

    @Test
    void emptyFutureCompletesWithTheLastRelease() {
        assertTrue(limiter.tryReserve(10, false));
        assertTrue(limiter.tryReserve(20, false));
        var empty = limiter.awaitEmpty();
        limiter.release(10);
        assertFalse(empty.isDone());
        limiter.release(20);
        assertTrue(empty.isDone());
    }
}
