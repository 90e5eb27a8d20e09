package io.ringstream.internal.fetch;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.PartitionFetcher.State;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.ConditionalFetchRpc;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.FetchLimiter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Checks, without blocking, whether the tail replicas of long-polling fetchers have entries after their fetch positions, and
 * passes the results to the fetchers. Every reply is bounded in bytes.
 *
 * <p>A full check (fetch.lua) is exact, and returns size index points instead of large entries. A conditional check
 * (conditional_fetch.lua) compares only each replica's length, with one key instead of three. It copies entries of unknown
 * size through Lua, so it is used only for fetchers that are idle, or whose last page was small.
 */
final class NewEntryChecker {
    private static final int MAX_REPLICAS_PER_CALL = 256;
    private static final int MAX_ENTRIES_PER_REPLICA = 256;
    private static final int MAX_POINTS_PER_REPLICA = 8;
    private static final int MAX_FULL_CHECK_BYTES = 256 << 10;
    private static final int MAX_CONDITIONAL_CHECK_BYTES = 64 << 10;

    private final FetchRpc fetchRpc;
    private final ConditionalFetchRpc conditionalFetchRpc;
    private final FetchLimiter limiter;

    NewEntryChecker(FetchRpc fetchRpc, ConditionalFetchRpc conditionalFetchRpc, FetchLimiter limiter) {
        this.fetchRpc = fetchRpc;
        this.conditionalFetchRpc = conditionalFetchRpc;
        this.limiter = limiter;
    }

    /** Runs a full check on the connection for bulk reads, which a blocking read does not delay. */
    CompletableFuture<Void> checkReplicas(NodeState node, List<PartitionFetcher> fetchers) {
        return runFullChecks(node, fetchers, request -> fetchRpc.fetch(node.address(), request));
    }

    /** Runs the checks on the connection for blocking reads, so that the node runs them before the next blocking read. */
    CompletableFuture<Void> checkReplicasBeforeLongPoll(
            NodeState node, List<PartitionFetcher> fetchers, boolean requireFullCheck) {
        List<PartitionFetcher> fullCheckFetchers = new ArrayList<>();
        List<PartitionFetcher> conditionalCheckFetchers = new ArrayList<>(fetchers.size());
        for (PartitionFetcher fetcher : fetchers) {
            if (requireFullCheck) {
                fetcher.getPolledPlanner().expireLastPage();
            }
            boolean isConditional = !requireFullCheck
                    && acceptsEntries(fetcher)
                    && fetcher.getPolledPlanner().expectsSmallPage();
            (isConditional ? conditionalCheckFetchers : fullCheckFetchers).add(fetcher);
        }
        return CompletableFuture.allOf(
                runFullChecks(
                        node, fullCheckFetchers, request -> fetchRpc.fetchBeforeLongPoll(node.address(), request)),
                conditionalCheckFetchers.isEmpty()
                        ? Futures.completedVoid()
                        : runConditionalCheck(node, conditionalCheckFetchers));
    }

    private CompletableFuture<Void> runFullChecks(
            NodeState node,
            List<PartitionFetcher> fetchers,
            Function<FetchRpc.Request, CompletableFuture<Map<Integer, FetchRpc.Result>>> send) {
        var calls = new CompletableFuture<?>[Math.ceilDiv(fetchers.size(), MAX_REPLICAS_PER_CALL)];
        for (int callIndex = 0; callIndex < calls.length; callIndex++) {
            int firstIndex = callIndex * MAX_REPLICAS_PER_CALL;
            int endIndex = Math.min(fetchers.size(), firstIndex + MAX_REPLICAS_PER_CALL);
            calls[callIndex] = runFullCheck(node, fetchers.subList(firstIndex, endIndex), send);
        }
        return CompletableFuture.allOf(calls);
    }

    private CompletableFuture<Void> runFullCheck(
            NodeState node,
            List<PartitionFetcher> fetchers,
            Function<FetchRpc.Request, CompletableFuture<Map<Integer, FetchRpc.Result>>> send) {
        List<ReadTarget> targets = new ArrayList<>(fetchers.size());
        List<FetchRpc.ReplicaRequest> replicas = new ArrayList<>(fetchers.size());
        for (PartitionFetcher fetcher : fetchers) {
            ReadTarget target = fetcher.getPolledTarget();
            targets.add(target);
            replicas.add(fetcher.getPolledPlanner().createFetchRequest(target.after(), acceptsEntries(fetcher)));
        }
        int maxBytes = Math.min(MAX_FULL_CHECK_BYTES, limiter.getLimitBytes(node.address()));
        var request = new FetchRpc.Request(
                node.incarnation(),
                replicas,
                false,
                Position.END,
                MAX_ENTRIES_PER_REPLICA,
                MAX_POINTS_PER_REPLICA,
                maxBytes);
        return send.apply(request)
                .thenAccept(results -> results.forEach(
                        (index, result) -> onFullResult(fetchers.get(index), targets.get(index), result)));
    }

    private CompletableFuture<Void> runConditionalCheck(NodeState node, List<PartitionFetcher> fetchers) {
        List<ReadTarget> targets = new ArrayList<>(fetchers.size());
        List<ConditionalFetchRpc.ReplicaRequest> replicas = new ArrayList<>(fetchers.size());
        for (PartitionFetcher fetcher : fetchers) {
            ReadTarget target = fetcher.getPolledTarget();
            targets.add(target);
            replicas.add(fetcher.getPolledPlanner().createConditionalRequest(target.after()));
        }
        int maxBytes = Math.min(MAX_CONDITIONAL_CHECK_BYTES, limiter.getLimitBytes(node.address()));
        return conditionalFetchRpc
                .fetchBeforeLongPoll(node, replicas, MAX_ENTRIES_PER_REPLICA, maxBytes)
                .thenAccept(results -> results.forEach(
                        (index, result) -> onConditionalResult(fetchers.get(index), targets.get(index), result)));
    }

    /** A fetcher with a range read in flight would discard entries. */
    private static boolean acceptsEntries(PartitionFetcher fetcher) {
        return fetcher.getState() == State.LONG_POLLING;
    }

    private static void onFullResult(PartitionFetcher fetcher, ReadTarget checkedTarget, FetchRpc.Result result) {
        if (fetcher.isPolling(checkedTarget)) {
            fetcher.getPolledPlanner().recordResult(checkedTarget.after(), result);
            fetcher.onLongPollResult(result.toPage(), result.replicaEnd());
        }
    }

    private static void onConditionalResult(
            PartitionFetcher fetcher, ReadTarget checkedTarget, ConditionalFetchRpc.Result result) {
        if (fetcher.isPolling(checkedTarget)) {
            EntryPage page = result.page();
            fetcher.getPolledPlanner().recordConditionalResult(checkedTarget.after(), result);
            fetcher.onLongPollResult(page, page.truncated() ? Position.END : Position.START);
        }
    }
}
