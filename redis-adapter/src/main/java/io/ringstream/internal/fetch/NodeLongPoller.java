package io.ringstream.internal.fetch;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.FetchLimiter;
import io.ringstream.internal.transport.RedisTransport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Runs one blocking read at a time on one incarnation of a node, for all of a client's fetchers that have caught up with a tail replica there.
 * Confined to the event loop. Each long poll uses one of two modes:
 *
 * <ul>
 *   <li><b>On keys.</b> The read names every replica and requests only entries that are appended while it blocks, so its reply
 *       is no larger than one write request. A {@link NewEntryChecker} call, pipelined before it, finds the earlier entries.
 *   <li><b>On notifications.</b> A blocking read costs the node time for every key that it names. Above {@code maxKeys} keys it
 *       therefore names only the node's notification stream, and a check then reads the replicas that have changed.
 * </ul>
 */
final class NodeLongPoller {
    private static final long BLOCK_MILLIS = 200;

    /**
     * Bounds the delay of an append that a conditional check has missed; see conditional_fetch.lua. In paired runs at 10,000 records
     * a second, a full check before every long poll made the median latency a fifth higher.
     */
    private static final long FULL_CHECK_INTERVAL_MILLIS = BLOCK_MILLIS;

    private static final long PENDING_CHECK_INTERVAL_MILLIS = 25;
    private static final long BACKOFF_MILLIS = 50;
    private static final int MAX_ENTRIES_PER_REPLICA = 512;

    private final EventLoop loop;
    private final RedisTransport transport;
    private final NodeClient nodeClient;
    private final NewEntryChecker newEntryChecker;
    private final AppendNotifications notifications;
    private final int maxKeys;
    private final CoalescingTask pendingCheckTask;
    private final SequencedSet<PartitionFetcher> fetchers = new LinkedHashSet<>();
    private final Map<String, List<PartitionFetcher>> fetchersByKey = new HashMap<>();

    /** The fetchers that may have entries which the current blocking read does not return. */
    private final Set<PartitionFetcher> fetchersPendingCheck = new LinkedHashSet<>();

    /** True while a long poll is in flight or scheduled. */
    private boolean running;

    private long nextFullCheckMillis;

    NodeLongPoller(
            EventLoop loop,
            RedisTransport transport,
            NodeClient nodeClient,
            NewEntryChecker newEntryChecker,
            AppendNotifications notifications,
            int maxKeys) {
        this.loop = loop;
        this.transport = transport;
        this.nodeClient = nodeClient;
        this.newEntryChecker = newEntryChecker;
        this.notifications = notifications;
        this.maxKeys = maxKeys;
        this.pendingCheckTask = new CoalescingTask(loop, this::checkPendingFetchers);
    }

    /** Reports the new entries of {@code replicaKey} to {@code fetcher}, until it is unregistered. */
    void register(PartitionFetcher fetcher, String replicaKey) {
        fetchers.add(fetcher);
        fetchersByKey.computeIfAbsent(replicaKey, _ -> new ArrayList<>(1)).add(fetcher);
        fetchersPendingCheck.add(fetcher);
        if (running) {
            pendingCheckTask.scheduleWithin(notifications.isSubscribed() ? 0 : PENDING_CHECK_INTERVAL_MILLIS);
        } else {
            running = true;
            loop.execute(this::startLongPoll);
        }
    }

    void unregister(PartitionFetcher fetcher, String replicaKey) {
        fetchers.remove(fetcher);
        fetchersPendingCheck.remove(fetcher);
        fetchersByKey.computeIfPresent(replicaKey, (_, keyFetchers) -> {
            keyFetchers.remove(fetcher);
            return keyFetchers.isEmpty() ? null : keyFetchers;
        });
    }

    /** True if no fetcher is registered and no long poll is in flight. */
    boolean isIdle() {
        return !running;
    }

    private void startLongPoll() {
        if (fetchers.isEmpty()) {
            running = false;
            notifications.unsubscribe();
            return;
        }
        NodeState node = getNode();
        CompletableFuture<Void> longPoll = requiresNotifications() ? pollNotifications(node) : pollKeys(node);
        Futures.addCallbacks(longPoll, _ -> startLongPoll(), failure -> {
            notifications.unsubscribe();
            reportFailure(node, failure, List.copyOf(fetchers));
            loop.schedule(BACKOFF_MILLIS, this::startLongPoll);
        });
    }

    private boolean requiresNotifications() {
        return fetchersByKey.size() > maxKeys;
    }

    private CompletableFuture<Void> pollKeys(NodeState node) {
        notifications.unsubscribe();
        fetchersPendingCheck.clear();
        long nowMillis = loop.nowMillis();
        boolean requireFullCheck = nowMillis >= nextFullCheckMillis;
        if (requireFullCheck) {
            nextFullCheckMillis = nowMillis + FULL_CHECK_INTERVAL_MILLIS;
        }
        List<PartitionFetcher> polledFetchers = List.copyOf(fetchers);
        return CompletableFuture.allOf(
                newEntryChecker.checkReplicasBeforeLongPoll(node, polledFetchers, requireFullCheck),
                awaitAppend(node, polledFetchers));
    }

    private CompletableFuture<Void> awaitAppend(NodeState node, List<PartitionFetcher> polledFetchers) {
        List<ReadTarget> targets = new ArrayList<>(polledFetchers.size());
        Map<String, Position> positionsByKey = LinkedHashMap.newLinkedHashMap(polledFetchers.size());
        for (PartitionFetcher fetcher : polledFetchers) {
            ReadTarget target = fetcher.getPolledTarget();
            targets.add(target);
            positionsByKey.put(target.key(), Position.END);
        }
        return transport
                .readStreams(
                        node.address(),
                        node.getRunId(),
                        positionsByKey,
                        MAX_ENTRIES_PER_REPLICA,
                        FetchLimiter.MAX_REPLY_BYTES,
                        BLOCK_MILLIS)
                .thenAccept(pagesByKey -> deliverPages(polledFetchers, targets, pagesByKey));
    }

    private static void deliverPages(
            List<PartitionFetcher> polledFetchers, List<ReadTarget> targets, Map<String, EntryPage> pagesByKey) {
        for (int index = 0; index < targets.size(); index++) {
            EntryPage page = pagesByKey.get(targets.get(index).key());
            PartitionFetcher fetcher = polledFetchers.get(index);
            if (page != null && fetcher.isPolling(targets.get(index))) {
                fetcher.onLongPollResult(page, Position.START);
            }
        }
    }

    private CompletableFuture<Void> pollNotifications(NodeState node) {
        return notifications.awaitChanges(node, BLOCK_MILLIS).thenAccept(changedKeys -> {
            switch (changedKeys) {
                case AppendNotifications.All _ -> fetchersPendingCheck.addAll(fetchers);
                case AppendNotifications.Listed(List<String> keys) ->
                    keys.forEach(key -> fetchersPendingCheck.addAll(fetchersByKey.getOrDefault(key, List.of())));
            }
            if (!fetchersPendingCheck.isEmpty()) {
                pendingCheckTask.scheduleWithin(0);
            }
        });
    }

    private CompletableFuture<Void> checkPendingFetchers() {
        List<PartitionFetcher> checkedFetchers = List.copyOf(fetchersPendingCheck);
        if (checkedFetchers.isEmpty()) {
            return Futures.completedVoid();
        }
        if (notifications.isSubscribed() || requiresNotifications()) {
            fetchersPendingCheck.clear();
        } else {
            // A key cannot be added to a blocking read, so a new fetcher is checked periodically until the next read
            // starts.
            pendingCheckTask.scheduleWithin(PENDING_CHECK_INTERVAL_MILLIS);
        }
        NodeState node = getNode();
        return Futures.recover(newEntryChecker.checkReplicas(node, checkedFetchers), failure -> {
            reportFailure(node, failure, checkedFetchers);
            return Futures.completedVoid();
        });
    }

    private void reportFailure(NodeState node, RingstreamException failure, List<PartitionFetcher> affectedFetchers) {
        ReadFailures.reportFailure(nodeClient, node, failure);
        affectedFetchers.forEach(PartitionFetcher::onLongPollFailure);
    }

    /** All fetchers have the same incarnation, and the one that registered last has the node's latest attributes. */
    private NodeState getNode() {
        return fetchers.getLast().getPolledTarget().node();
    }
}
