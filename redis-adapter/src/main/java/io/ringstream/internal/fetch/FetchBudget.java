package io.ringstream.internal.fetch;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.transport.FetchLimiter;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Bounds the memory that the fetchers of one subscription or tail reader share: buffered entries plus reads in flight.
 * Fetchers that are denied capacity resume in the order of their denial. Confined to the event loop, unless a method says
 * otherwise.
 */
public final class FetchBudget {
    private final EventLoop loop;
    private final LongSupplier limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final SequencedSet<Runnable> waiters = new LinkedHashSet<>();
    private long largestReadBytes = FetchLimiter.MAX_REPLY_BYTES;

    /**
     * Creates an empty budget.
     *
     * @param loop resumes the fetchers
     * @param limitBytes supplies the current limit
     */
    public FetchBudget(EventLoop loop, LongSupplier limitBytes) {
        this.loop = loop;
        this.limitBytes = limitBytes;
    }

    /** {@return the bytes that are buffered or reserved} May be called from any thread. */
    public long getUsedBytes() {
        return usedBytes.get();
    }

    /**
     * Accounts for entries that enter or leave a sink's buffer. May be called from any thread, and resumes no fetcher.
     *
     * @param deltaBytes the change of the buffer's size, which is negative for entries that leave it
     * @return the used bytes after the change
     */
    public long addBufferedBytes(long deltaBytes) {
        return usedBytes.addAndGet(deltaBytes);
    }

    /** Resumes waiting fetchers while there is capacity. The owner of a sink calls this after entries have left its buffer. */
    public void resumeWaitingFetchers() {
        while (!waiters.isEmpty() && hasCapacity()) {
            waiters.removeFirst().run();
        }
    }

    /** Returns whether a read may start. If not, {@code waiter} runs once when capacity is available. */
    boolean checkCapacity(Runnable waiter) {
        if (hasCapacity()) {
            return true;
        }
        waiters.add(waiter);
        return false;
    }

    /** Reserves {@code readBytes} for a read, or returns false and registers {@code waiter} as {@link #checkCapacity} does. */
    boolean tryReserve(int readBytes, Runnable waiter) {
        largestReadBytes = Math.max(largestReadBytes, readBytes);
        if (!checkCapacity(waiter)) {
            return false;
        }
        usedBytes.addAndGet(readBytes);
        return true;
    }

    /** Ends a reservation. Waiters resume in a later task, after the read's entries have been counted as buffered. */
    void release(int readBytes) {
        usedBytes.addAndGet(-readBytes);
        if (readBytes > 0 && !waiters.isEmpty()) {
            loop.execute(this::resumeWaitingFetchers);
        }
    }

    /**
     * Every read needs {@code largestReadBytes} of free capacity, so that small reads cannot starve large ones. That margin
     * is at most half of the limit.
     */
    private boolean hasCapacity() {
        long currentLimitBytes = limitBytes.getAsLong();
        return usedBytes.get() <= currentLimitBytes - Math.min(largestReadBytes, currentLimitBytes / 2);
    }
}
