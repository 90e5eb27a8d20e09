package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.SizeIndex.Interval;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.ConditionalFetchRpc;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.rpc.FetchRpc.ReplicaKeys;
import io.ringstream.internal.rpc.FetchRpc.Result;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.FetchLimiter;
import io.ringstream.internal.transport.RedisTransport;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Plans consecutive reads of one replica so that each reply is bounded in bytes on the server, although Redis limits only a
 * reply's entry count. A reply has one entry, or at most {@link FetchSizeEstimator#computeBoundBytes} of payload. There are
 * three kinds of read:
 *
 * <ul>
 *   <li>XRANGE up to a point of the size index, which is the usual kind;
 *   <li>XRANGE of one entry, where the next point is too far and entries are large;
 *   <li>inline entries from a script, where few bytes remain, or the next point is too far and entries are small.
 * </ul>
 */
final class ReadPlanner {
    /** The most that {@link #planRead} itself fetches. */
    static final int MAX_PLANNING_BYTES = 16 << 10;

    /** Up to this size, copying entries through Lua costs less than a second round trip. */
    private static final int MAX_INLINE_BYTES = 4 << 10;

    /** A full batch that ends with a record of the default maximum size. */
    private static final int ASSUMED_MAX_ENTRY_BYTES = (1 << 20) + (256 << 10);

    private static final int ASSUMED_ENTRY_BYTES = 64 << 10;
    private static final int MAX_POINTS = 128;

    /** Points are prefetched when the cached ones cover fewer reads than this. */
    private static final long PREFETCH_READ_COUNT = 3;

    private final RedisTransport transport;
    private final FetchLimiter limiter;
    private final FetchRpc fetchRpc;
    private final ReadTarget replica;
    private final boolean reverse;
    private final ReplicaKeys keys;
    private final SizeIndex sizeIndex;
    private final FetchSizeEstimator sizeEstimator = new FetchSizeEstimator();

    /** The replica's last entry, as fetch.lua last reported it. */
    private Position replicaEnd = Position.START;

    /** True if no read has started since the node reported {@code replicaEnd}. */
    private boolean replicaEndIsCurrent;

    private boolean prefetchInFlight;

    /** The replica has {@code knownLength} entries up to this position, unless it was trimmed since; null if unknown. */
    private @Nullable Position knownLengthPosition;

    private long knownLength;

    ReadPlanner(RedisTransport transport, FetchRpc fetchRpc, ReadTarget replica, boolean reverse) {
        this.transport = transport;
        this.limiter = transport.getFetchLimiter();
        this.fetchRpc = fetchRpc;
        this.replica = replica;
        this.reverse = reverse;
        this.keys = fetchRpc.encodeKeys(replica.partition(), replica.parseReplicaId());
        this.sizeIndex = new SizeIndex(reverse);
    }

    boolean canPlan(ReadTarget target, boolean reverse) {
        return this.reverse == reverse && replica.isSameReplica(target);
    }

    /** Takes a round trip only if the cached points do not cover the start of {@code request}. */
    CompletableFuture<ReadPlan> planRead(ReadRequest request) {
        if (request.maxEntries() == 1) {
            return completedFuture(planSingleEntry(request, ASSUMED_ENTRY_BYTES, ASSUMED_MAX_ENTRY_BYTES));
        }
        Interval interval = findInterval(request);
        if (interval != null) {
            return completedFuture(planInterval(request, interval));
        }
        long inlineLimitBytes = reverse ? FetchRpc.NEVER_INLINE : computeInlineLimitBytes(request.getStart());
        int maxBytes = Math.min(MAX_PLANNING_BYTES, computeMaxScriptBytes(request));
        return runScript(request, request.getStart(), inlineLimitBytes, maxBytes)
                .thenApply(result -> planAfterScript(request, result));
    }

    /** True if the next entries are expected to be so small that a script should return them without knowing their size. */
    boolean expectsSmallPage() {
        return sizeEstimator.getLastPageBytes() <= MAX_INLINE_BYTES;
    }

    /** Must be called periodically while long-polling, so that an idle replica expects a small page again after a large one. */
    void expireLastPage() {
        sizeEstimator.expireLastPage();
    }

    /** Requests the replica's end and, if {@code allowInline} is set and they are small, the entries after {@code after}. */
    FetchRpc.ReplicaRequest createFetchRequest(Position after, boolean allowInline) {
        return new FetchRpc.ReplicaRequest(
                keys, after, allowInline ? computeInlineLimitBytes(after) : FetchRpc.NEVER_INLINE);
    }

    /** Requests the entries after {@code after}, on the condition that the replica's length has changed. */
    ConditionalFetchRpc.ReplicaRequest createConditionalRequest(Position after) {
        return new ConditionalFetchRpc.ReplicaRequest(
                keys, after, after.equals(knownLengthPosition) ? knownLength : ConditionalFetchRpc.UNKNOWN_LENGTH);
    }

    /** Updates the cached points and sizes from fetch.lua's result for a read from {@code start}. */
    void recordResult(Position start, Result result) {
        replicaEnd = result.replicaEnd();
        replicaEndIsCurrent = true;
        EntryPage page = result.toPage();
        if (!result.points().isEmpty()) {
            sizeIndex.replacePoints(start, result.points());
        } else if (!reverse && !page.entries().isEmpty() && page.getLastId().equals(replicaEnd)) {
            sizeIndex.replacePoints(start, Map.of(replicaEnd, result.replicaBytes()));
        }
        recordPage(start, page);
        sizeEstimator.recordResult(result);
    }

    /** Updates the known length from conditional_fetch.lua's result for a read after {@code after}. */
    void recordConditionalResult(Position after, ConditionalFetchRpc.Result result) {
        EntryPage page = result.page();
        replicaEndIsCurrent = false;
        if (!page.truncated()) {
            knownLengthPosition = page.entries().isEmpty() ? after : page.getLastId();
            knownLength = result.length();
        }
    }

    /** Updates the cached points, sizes and length from a page that was read from {@code start}. */
    void recordPage(Position start, EntryPage page) {
        sizeEstimator.recordPage(page);
        if (reverse
                || page.entries().isEmpty()
                || !replica.startingAfter(start).isContiguousWith(page.entries().getFirst())) {
            return;
        }
        sizeIndex.addPage(start, page);
        if (start.equals(knownLengthPosition)) {
            knownLengthPosition = page.getLastId();
            knownLength += page.entries().size();
        }
    }

    private long computeInlineLimitBytes(Position after) {
        return sizeIndex.findBytesBefore(after) + MAX_INLINE_BYTES;
    }

    private int computeMaxScriptBytes(ReadRequest request) {
        return Math.min(request.maxBytes(), limiter.getLimitBytes(request.getAddress()));
    }

    private int computeBoundBytes(ReadRequest request) {
        return sizeEstimator.computeBoundBytes(request, limiter.getLimitBytes(request.getAddress()));
    }

    private @Nullable Interval findInterval(ReadRequest request) {
        return sizeIndex.findInterval(request.getStart(), request.getEnd(), computeBoundBytes(request));
    }

    private ReadPlan planAfterScript(ReadRequest request, Optional<Result> result) {
        if (result.isEmpty() || result.get().points().isEmpty()) {
            return ReadPlan.completed(toPage(result));
        }
        Interval interval = findInterval(request);
        return interval != null ? planInterval(request, interval) : planInline(request, ASSUMED_MAX_ENTRY_BYTES);
    }

    private ReadPlan planInterval(ReadRequest request, Interval interval) {
        prefetchPoints(request);
        if (interval.maxBytes() <= computeBoundBytes(request)) {
            return planRange(request, interval);
        }
        int expectedBytes = sizeEstimator.estimateEntryBytes(interval);
        int maxEntryBytes = (int) Math.min(interval.maxBytes(), Math.max(expectedBytes, ASSUMED_MAX_ENTRY_BYTES));
        return expectedBytes >= FetchSizeEstimator.LARGE_ENTRY_BYTES
                ? planSingleEntry(request, expectedBytes, maxEntryBytes)
                : planInline(request, maxEntryBytes);
    }

    private ReadPlan planRange(ReadRequest request, Interval interval) {
        int entryCount = sizeEstimator.computeEntryCount(request, interval);
        Position end =
                reverse ? interval.end().max(request.getEnd()) : interval.end().min(request.getEnd());
        return new ReadPlan(
                (int) Math.max(interval.maxBytes(), Math.min(request.maxBytes(), FetchLimiter.MAX_REPLY_BYTES)),
                () -> readRange(request, end, entryCount, (int) interval.maxBytes())
                        // A trim since the points were fetched can have removed the interval, but not the entries after
                        // it.
                        .thenCompose(page -> page.entries().isEmpty() ? readInline(request) : completedFuture(page)));
    }

    private ReadPlan planSingleEntry(ReadRequest request, int expectedBytes, int maxEntryBytes) {
        return new ReadPlan(maxEntryBytes, () -> readRange(request, request.getEnd(), 1, expectedBytes));
    }

    private ReadPlan planInline(ReadRequest request, int maxEntryBytes) {
        return new ReadPlan(Math.max(computeMaxScriptBytes(request), maxEntryBytes), () -> readInline(request));
    }

    private CompletableFuture<EntryPage> readRange(
            ReadRequest request, Position end, int entryCount, int expectedBytes) {
        Position knownEnd = replicaEndIsCurrent ? replicaEnd : Position.END;
        replicaEndIsCurrent = false;
        String address = request.getAddress();
        String runId = request.target().getExpectedRunId();
        Position start = request.getStart();
        return limiter.submit(
                        address,
                        expectedBytes,
                        () -> reverse
                                ? transport.readReverseRange(
                                        address, runId, replica.key(), end, start, entryCount, request.maxBytes())
                                : transport.readRange(
                                        address, runId, replica.key(), start, end, entryCount, request.maxBytes()))
                .thenApply(page -> {
                    recordPage(start, page);
                    return new EntryPage(
                            page.entries(), !page.entries().isEmpty() && knownEnd.isAfter(page.getLastId()));
                });
    }

    private CompletableFuture<EntryPage> readInline(ReadRequest request) {
        return runScript(request, request.getStart(), FetchRpc.ALWAYS_INLINE, computeMaxScriptBytes(request))
                .thenApply(ReadPlanner::toPage);
    }

    /** A failure needs no handling: the read that lacks the points requests them again. */
    private void prefetchPoints(ReadRequest request) {
        Position end = reverse ? request.getEnd() : request.getEnd().min(replicaEnd);
        Position start = sizeIndex.findPrefetchStart(end, PREFETCH_READ_COUNT * computeBoundBytes(request));
        if (start != null && !prefetchInFlight) {
            prefetchInFlight = true;
            Futures.runOnCompletion(runScript(request, start, FetchRpc.NEVER_INLINE, 1), () -> {
                prefetchInFlight = false;
                replicaEndIsCurrent = false;
            });
        }
    }

    private CompletableFuture<Optional<Result>> runScript(
            ReadRequest request, Position start, long inlineLimitBytes, int maxBytes) {
        var fetchRequest = new FetchRpc.Request(
                request.target().getExpectedIncarnation(),
                List.of(new FetchRpc.ReplicaRequest(keys, start, inlineLimitBytes)),
                reverse,
                request.getEnd(),
                request.maxEntries(),
                MAX_POINTS,
                maxBytes);
        return limiter.submit(request.getAddress(), maxBytes, () -> fetchRpc.fetch(request.getAddress(), fetchRequest))
                .thenApply(results -> {
                    Optional<Result> result = Optional.ofNullable(results.get(0));
                    result.ifPresent(present -> recordResult(start, present));
                    return result;
                });
    }

    private static EntryPage toPage(Optional<Result> result) {
        return result.map(Result::toPage).orElse(EntryPage.EMPTY);
    }
}
