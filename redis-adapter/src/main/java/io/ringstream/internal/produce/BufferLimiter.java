package io.ringstream.internal.produce;

import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The limit on buffered bytes, shared by all of a client's streams. Callers that wait are served in order, and no new caller
 * overtakes them. Those whose partition is blocked queue separately, so that they delay no other partition. Thread-safe.
 */
final class BufferLimiter {
    /** A rejected {@link #tryReserve} inflates usedBytes for a moment, which can make a grant fail, so waiters check again at this interval. */
    private static final long RECHECK_MILLIS = 10;

    /** One caller's request for buffer space. It is used by that caller's thread alone, and must be closed. */
    final class Reservation implements AutoCloseable {
        private final Thread thread = Thread.currentThread();
        private final int bytes;
        private volatile boolean granted;
        /** {@link #awaitGrant} has returned true, so the caller owns the bytes and {@link #close} does not release them. */
        private boolean isOwnedByCaller;

        private Reservation(int bytes) {
            this.bytes = bytes;
        }

        /**
         * Queues, and waits for at most {@value #RECHECK_MILLIS} ms. True if the caller now owns the bytes.
         *
         * @param blocked whether the record's partition accepts no writes at present
         */
        boolean awaitGrant(boolean blocked) throws InterruptedException {
            synchronized (BufferLimiter.this) {
                if (!granted) {
                    (blocked ? waiters : blockedWaiters).remove(this);
                    (blocked ? blockedWaiters : waiters).add(this);
                    grantInOrder();
                }
            }
            if (!granted) {
                LockSupport.parkNanos(this, TimeUnit.MILLISECONDS.toNanos(RECHECK_MILLIS));
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            isOwnedByCaller = granted;
            return isOwnedByCaller;
        }

        /** Leaves the queue, and returns bytes that were granted after the caller had stopped waiting. */
        @Override
        public void close() {
            if (!isOwnedByCaller) {
                synchronized (BufferLimiter.this) {
                    waiters.remove(this);
                    blockedWaiters.remove(this);
                    subtractUsedBytes(granted ? bytes : 0);
                    grantInOrder();
                }
            }
        }
    }

    private final long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    // Both guarded by this.
    private final SequencedSet<Reservation> waiters = new LinkedHashSet<>();
    private final SequencedSet<Reservation> blockedWaiters = new LinkedHashSet<>();
    private volatile boolean hasWaiters;
    private volatile boolean hasBlockedWaiters;
    private volatile @Nullable CompletableFuture<Void> emptyFuture;

    BufferLimiter(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    long getLimitBytes() {
        return limitBytes;
    }

    long getUsedBytes() {
        return usedBytes.get();
    }

    /** Reserves {@code bytes} without waiting. If {@code blocked}, the last quarter of the buffer is left to other partitions. */
    boolean tryReserve(int bytes, boolean blocked) {
        return !hasWaiters && !(blocked && hasBlockedWaiters) && tryAcquire(bytes, blocked);
    }

    /** Reserves space up to twice {@code limitBytes}, for the one thread that cannot wait for it. */
    boolean tryOvercommit(int bytes) {
        if (usedBytes.get() + bytes > 2 * Math.max(limitBytes, bytes)) {
            return false;
        }
        usedBytes.addAndGet(bytes);
        return true;
    }

    Reservation createReservation(int bytes) {
        return new Reservation(bytes);
    }

    void release(long bytes) {
        subtractUsedBytes(bytes);
        if (hasWaiters || hasBlockedWaiters) {
            grantInOrder();
        }
    }

    /** Returns a future that completes, on any thread, when {@code usedBytes} is 0. It is for closing, and completes once. */
    synchronized CompletableFuture<Void> awaitEmpty() {
        CompletableFuture<Void> future = requireNonNullElse(emptyFuture, new CompletableFuture<>());
        emptyFuture = future;
        subtractUsedBytes(0);
        return future;
    }

    private void subtractUsedBytes(long bytes) {
        if (usedBytes.addAndGet(-bytes) == 0) {
            CompletableFuture<Void> future = emptyFuture;
            if (future != null) {
                future.complete(null);
            }
        }
    }

    private boolean tryAcquire(int bytes, boolean blocked) {
        long before = usedBytes.getAndAdd(bytes);
        if (before == 0 || before + bytes <= (blocked ? limitBytes / 4 * 3 : limitBytes)) {
            return true;
        }
        subtractUsedBytes(bytes);
        return false;
    }

    /** The flags are set before usedBytes is read, so a concurrent {@link #release} is either seen here or calls this again. */
    private synchronized void grantInOrder() {
        updateFlags();
        grantWhileSpaceRemains(waiters, false);
        if (waiters.isEmpty()) {
            grantWhileSpaceRemains(blockedWaiters, true);
        }
        updateFlags();
    }

    private void grantWhileSpaceRemains(SequencedSet<Reservation> queue, boolean blocked) {
        while (!queue.isEmpty() && tryAcquire(queue.getFirst().bytes, blocked)) {
            Reservation first = queue.removeFirst();
            first.granted = true;
            if (!first.thread.equals(Thread.currentThread())) {
                LockSupport.unpark(first.thread);
            }
        }
    }

    private void updateFlags() {
        hasWaiters = !waiters.isEmpty();
        hasBlockedWaiters = !blockedWaiters.isEmpty();
    }
}
