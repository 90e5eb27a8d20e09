package io.ringstream.internal.dispatch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A lock that the event loop can share with virtual threads. A monitor or a plain {@link ReentrantLock} wakes only its first
 * waiter. If that is a virtual thread and CPU-bound handlers occupy every carrier, the waiters behind it sleep although the
 * lock is free, and the event loop would miss its lease renewals. A platform thread therefore retries periodically.
 */
final class DispatcherLock {
    private static final long RETRY_INTERVAL_MILLIS = 1;

    private final ReentrantLock lock = new ReentrantLock();

    /** Preserves the thread's interrupt status. */
    void acquire() {
        if (lock.tryLock()) {
            return;
        }
        if (Thread.currentThread().isVirtual()) {
            lock.lock();
        } else {
            acquireWithRetries();
        }
    }

    void release() {
        lock.unlock();
    }

    Condition newCondition() {
        return lock.newCondition();
    }

    private void acquireWithRetries() {
        boolean acquired = false;
        boolean interrupted = false;
        while (!acquired) {
            try {
                acquired = lock.tryLock(RETRY_INTERVAL_MILLIS, MILLISECONDS);
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
