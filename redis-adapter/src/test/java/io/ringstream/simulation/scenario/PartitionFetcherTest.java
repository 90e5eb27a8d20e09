package io.ringstream.simulation.scenario;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.fetch.FetchBudget;
import io.ringstream.internal.fetch.FetchSink;
import io.ringstream.internal.fetch.PartitionFetcher;
import io.ringstream.internal.fetch.PartitionFetcher.State;
import io.ringstream.internal.gossip.GossipClient;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.rpc.ConditionalFetchRpc;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One fetcher with a recording sink, on a simulated node in simulated time. */
class PartitionFetcherTest {
    private static final long BUDGET_BYTES = 8 << 20;

    /** Longer than a few round trips, and much shorter than a long poll. */
    private static final long DELIVERY_TIMEOUT_MILLIS = 20;

    private static final long LONG_POLL_MILLIS = 200;

    private final SingleClientFixture client = new SingleClientFixture(1);
    private final RecordingSink sink = new RecordingSink();
    private final FetchBudget budget = new FetchBudget(client.loop, () -> BUDGET_BYTES);
    private final List<Script> executedScripts = new ArrayList<>();
    private final List<Object> conditionalReplies = new ArrayList<>();
    private PartitionFetcher fetcher;
    private String replicaKey;

    @BeforeEach
    void createFetcher() {
        ClusterState state = client.engine.getContext().stateStore().getState();
        PartitionId id = state.requireStream(SingleClientFixture.STREAM).getPartitionId(0);
        fetcher = client.engine.getFetchServices().createFetcher(id, sink, budget);
        replicaKey = getActiveReplicaKey();
        client.node.setObserver(new SimulatedNode.NodeObserver() {
            @Override
            public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
                executedScripts.add(call.getScript());
                if (call.getScript().equals(Script.CONDITIONAL_FETCH)) {
                    conditionalReplies.add(reply);
                }
            }
        });
    }

    @Test
    void fetchesTheBacklogAndThenLongPolls() {
        client.publish(3);
        assertEquals(State.PAUSED, fetcher.getState());

        fetcher.fetchIfNeeded();
        assertEquals(State.FETCHING, fetcher.getState());
        waitForState(State.LONG_POLLING);
        assertDelivered(3, 0);

        client.publish(2);
        assertDelivered(5, DELIVERY_TIMEOUT_MILLIS);
        assertEquals(State.LONG_POLLING, fetcher.getState());
        assertEquals(0, budget.getUsedBytes());
    }

    @Test
    void pausesWhileTheSinkHasNoCapacity() {
        startLongPolling();
        sink.hasCapacity = false;

        client.publish(2);
        waitForState(State.PAUSED);
        assertDelivered(0, 0);

        sink.hasCapacity = true;
        fetcher.onSinkChange();
        assertDelivered(2, DELIVERY_TIMEOUT_MILLIS);
    }

    @Test
    void pausesUntilTheBudgetResumesIt() {
        client.publish(1);
        budget.addBufferedBytes(BUDGET_BYTES);
        fetcher.fetchIfNeeded();
        assertEquals(State.PAUSED, fetcher.getState());

        budget.addBufferedBytes(-BUDGET_BYTES);
        budget.resumeWaitingFetchers();

        assertDelivered(1, DELIVERY_TIMEOUT_MILLIS);
    }

    @Test
    void pausesAtTheReadLimit() {
        RecordId secondId = client.publish(4).get(1);
        sink.readLimit = new Position(secondId.millis(), secondId.offset());

        fetcher.fetchIfNeeded();
        client.scheduler.runFor(LONG_POLL_MILLIS);

        assertDelivered(2, 0);
        assertEquals(State.PAUSED, fetcher.getState());
    }

    @Test
    void fetchesAgainAfterTheSinkRewinds() {
        client.publish(2);
        startLongPolling();

        sink.fetchPosition = Position.START;
        sink.offsets.clear();
        fetcher.onSinkChange();

        assertDelivered(2, DELIVERY_TIMEOUT_MILLIS);
    }

    @Test
    void backsOffAndReportsOnlyRepeatedFailures() {
        client.publish(1);
        client.fetchFault = () -> failedFuture(new RingstreamException(Reason.UNREACHABLE, "injected failure"));

        fetcher.fetchIfNeeded();
        waitForState(State.BACKING_OFF);
        assertNull(fetcher.getFailureMessage());
        assertEquals(0, budget.getUsedBytes());
        client.waitUntil(() -> "injected failure".equals(fetcher.getFailureMessage()), 100);

        client.fetchFault = null;
        assertDelivered(1, 200);
        assertNull(fetcher.getFailureMessage());
    }

    @Test
    void closeDiscardsTheReadInFlightAndReleasesItsReservation() {
        client.publish(1);
        fetcher.fetchIfNeeded();
        assertTrue(budget.getUsedBytes() > 0);

        fetcher.close();
        client.scheduler.runFor(LONG_POLL_MILLIS);

        assertEquals(State.CLOSED, fetcher.getState());
        assertDelivered(0, 0);
        assertEquals(0, budget.getUsedBytes());
    }

    @Test
    void wakeUpWithoutMissedAppendsRunsOnlyALengthCheck() {
        startLongPolling();
        waitForKnownLength();
        executedScripts.clear();
        conditionalReplies.clear();

        publishAndWaitForNextLongPoll();
        publishAndWaitForNextLongPoll();

        assertEquals(List.of(List.of(), List.of()), conditionalReplies);
        assertFalse(executedScripts.contains(Script.FETCH_BEFORE_LONG_POLL));
        assertFalse(executedScripts.contains(Script.FETCH));
    }

    @Test
    void appendsBetweenTwoLongPollsAreDeliveredWithoutDelay() {
        CompletableFuture<Map<String, EntryPage>> suspendedLongPoll = suspendLongPoll();
        client.publish(3);

        suspendedLongPoll.complete(Map.of());

        assertDelivered(6, DELIVERY_TIMEOUT_MILLIS);
    }

    @Test
    void largeAppendsBetweenTwoLongPollsAreDeliveredInBoundedReplies() {
        CompletableFuture<Map<String, EntryPage>> suspendedLongPoll = suspendLongPoll();
        for (int recordCount = 0; recordCount < 4; recordCount++) {
            publishLargeRecord();
        }
        conditionalReplies.clear();

        suspendedLongPoll.complete(Map.of());

        assertDelivered(7, DELIVERY_TIMEOUT_MILLIS);
        @SuppressWarnings("unchecked")
        var reply = new ScriptReply((List<Object>) conditionalReplies.getFirst());
        EntryPage page = ConditionalFetchRpc.decodeResults(reply).get(0).page();
        assertEquals(1, page.entries().size());
        assertTrue(page.truncated());
    }

    @Test
    void appendThatATrimHidesFromTheLengthCheckIsDeliveredByTheNextFullCheck() {
        CompletableFuture<Map<String, EntryPage>> suspendedLongPoll = suspendLongPoll();
        client.publish(1);
        client.node.getKeyspace().getEntries(replicaKey).pollFirstEntry();
        conditionalReplies.clear();

        suspendedLongPoll.complete(Map.of());

        assertDelivered(4, LONG_POLL_MILLIS + DELIVERY_TIMEOUT_MILLIS);
        assertEquals(List.of(), conditionalReplies.getFirst());
    }

    @Test
    void largePageSuspendsLengthChecksUntilTheReplicaIsIdle() {
        startLongPolling();
        waitForKnownLength();
        conditionalReplies.clear();
        publishLargeRecord();
        client.scheduler.runFor(DELIVERY_TIMEOUT_MILLIS);
        assertDelivered(3, 0);
        assertEquals(List.of(), conditionalReplies);

        client.scheduler.runFor(2 * LONG_POLL_MILLIS);
        // A long poll that ends without entries is followed by the same checks as a wake-up for another partition.
        List<CompletableFuture<?>> results =
                new ArrayList<>(List.of(completedFuture(new ScriptReply(List.of())), completedFuture(Map.of())));
        client.fetchFault = () -> {
            client.fetchFault = results.size() > 1 ? client.fetchFault : null;
            return results.removeFirst();
        };

        client.waitUntil(() -> !conditionalReplies.isEmpty(), 2 * LONG_POLL_MILLIS);
    }

    @Test
    void appendThatALongPollMissesIsDeliveredAlthoughItReusesTheOffsetOfALostRecord() {
        client.publish(1);
        Keyspace snapshot = client.node.getKeyspace().copy();
        client.publish(4);
        startLongPolling();
        assertDelivered(5, DELIVERY_TIMEOUT_MILLIS);
        sink.offsets.clear();
        client.loop.execute(() -> client.engine.startAgent(GossipClient.NONE));
        client.node.restartWith(snapshot);
        client.waitUntil(() -> !getActiveReplicaKey().equals(replicaKey), 10_000);
        fetcher.onClusterChange();
        client.scheduler.runFor(2 * LONG_POLL_MILLIS);
        CompletableFuture<Map<String, EntryPage>> suspendedLongPoll =
                replaceNextLongPoll(() -> {}, 2 * LONG_POLL_MILLIS);

        RecordId missedId = client.publish(2).getFirst();
        var missedPosition = new Position(missedId.millis(), missedId.offset());
        suspendedLongPoll.complete(client.node.readStreams(Map.of(getActiveReplicaKey(), missedPosition), 10, 1 << 20));

        client.scheduler.runFor(2 * LONG_POLL_MILLIS);
        assertEquals(List.of(2L, 3L), sink.offsets);
    }

    private String getActiveReplicaKey() {
        ClusterState state = client.engine.getContext().stateStore().getState();
        PartitionId id = state.requireStream(SingleClientFixture.STREAM).getPartitionId(0);
        return client.engine
                .getContext()
                .keys()
                .getReplicaKey(id, state.getPartition(id).activeSegment().id());
    }

    private void publishLargeRecord() {
        var record = ProducerRecord.of(null, Map.of("value", new byte[50_000]), 1, 1 << 20);
        client.runOnLoop(() -> client.engine
                .getProducerManager()
                .getStreamProducer(SingleClientFixture.STREAM)
                .publish(record, StreamProducer.Mode.ASYNC));
    }

    private void startLongPolling() {
        fetcher.fetchIfNeeded();
        waitForState(State.LONG_POLLING);
    }

    /** Returns shortly after a full check, when a conditional check has reported the replica's length. Publishes two records. */
    private void waitForKnownLength() {
        client.publish(1);
        client.scheduler.runFor(DELIVERY_TIMEOUT_MILLIS);
        executedScripts.clear();
        client.waitUntil(() -> executedScripts.contains(Script.FETCH_BEFORE_LONG_POLL), 3 * LONG_POLL_MILLIS);
        publishAndWaitForNextLongPoll();
    }

    private void publishAndWaitForNextLongPoll() {
        int replyCount = conditionalReplies.size();
        client.publish(1);
        client.waitUntil(() -> conditionalReplies.size() > replyCount, DELIVERY_TIMEOUT_MILLIS);
    }

    /** Delivers three records, and replaces the next long poll by the returned future, so that no read observes appends. */
    private CompletableFuture<Map<String, EntryPage>> suspendLongPoll() {
        startLongPolling();
        waitForKnownLength();
        CompletableFuture<Map<String, EntryPage>> suspendedLongPoll =
                replaceNextLongPoll(() -> client.publish(1), DELIVERY_TIMEOUT_MILLIS);
        assertDelivered(3, 0);
        return suspendedLongPoll;
    }

    /** Runs {@code action}, and waits until the next check has got an empty reply and the next long poll the returned future. */
    private CompletableFuture<Map<String, EntryPage>> replaceNextLongPoll(Runnable action, long timeoutMillis) {
        var suspendedLongPoll = new CompletableFuture<Map<String, EntryPage>>();
        List<CompletableFuture<?>> results =
                new ArrayList<>(List.of(completedFuture(new ScriptReply(List.of())), suspendedLongPoll));
        client.longPollFault = results::removeFirst;
        action.run();
        client.waitUntil(results::isEmpty, timeoutMillis);
        client.longPollFault = null;
        return suspendedLongPoll;
    }

    private void waitForState(State expectedState) {
        client.waitUntil(() -> fetcher.getState() == expectedState, DELIVERY_TIMEOUT_MILLIS);
    }

    private void assertDelivered(int expectedCount, long timeoutMillis) {
        client.waitUntil(() -> sink.offsets.size() >= expectedCount, timeoutMillis);
        assertEquals(LongStream.rangeClosed(1, expectedCount).boxed().toList(), sink.offsets);
    }

    private static final class RecordingSink implements FetchSink {
        final List<Long> offsets = new ArrayList<>();
        Position fetchPosition = Position.START;
        Position readLimit = Position.END;
        boolean hasCapacity = true;

        @Override
        public Position getFetchPosition() {
            return fetchPosition;
        }

        @Override
        public Position getReadLimit() {
            return readLimit;
        }

        @Override
        public int getMaxReadBytes() {
            return 512 << 10;
        }

        @Override
        public boolean hasCapacity() {
            return hasCapacity;
        }

        @Override
        public boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp) {
            assertEquals(fetchPosition, after);
            entries.forEach(entry -> offsets.add(entry.id().offset()));
            fetchPosition = upTo;
            return true;
        }

        @Override
        public void onGap(long firstOffset, long lastOffset) {
            throw new AssertionError("unexpected gap from offset " + firstOffset + " to " + lastOffset);
        }
    }
}
