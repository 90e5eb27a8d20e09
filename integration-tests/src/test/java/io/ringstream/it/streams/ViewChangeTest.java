package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static io.ringstream.it.streams.SharedClusterTest.awaitLag;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.Codec;
import io.ringstream.Delivery;
import io.ringstream.Gap;
import io.ringstream.Group;
import io.ringstream.Poller;
import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import io.ringstream.Tail;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each feature is in use during a failover or a rebalance, and must continue to work. */
class ViewChangeTest extends ClusterTest {
    private static final Codec<Integer> SEQUENCE_CODEC = new Codec<>() {
        @Override
        public Map<String, ?> encode(Integer n) {
            return Map.of("n", n.toString());
        }

        @Override
        public Integer decode(StreamRecord record) {
            return SequencedRecords.getSequence(record);
        }
    };

    enum Change {
        FAILOVER,
        REBALANCE
    }

    @ParameterizedTest
    @CsvSource({"FAILOVER, PACKED", "FAILOVER, PLAIN", "REBALANCE, PACKED", "REBALANCE, PLAIN"})
    void openAndNewReadsSpanViewChange(Change change, Format format) {
        RecordStream stream = startCluster(format);
        List<RecordId> ids = new ArrayList<>(SequencedRecords.publishInRounds(stream, 0, 600, 20));
        RecordStream observed = cluster.connect("observer", Ringstream.Builder::observer).stream(STREAM);
        Iterator<StreamRecord> forwards = observed.range().iterator();
        Iterator<StreamRecord> backwards =
                observed.range(Range.all().reversed()).iterator();
        List<StreamRecord> oldestFirst = new ArrayList<>(List.of(forwards.next()));
        List<StreamRecord> newestFirst = new ArrayList<>(List.of(backwards.next()));
        Tail tail = observed.tail();

        applyChange(change);
        forwards.forEachRemaining(oldestFirst::add);
        ids.addAll(SequencedRecords.publishInRounds(stream, 600, 800, 20));
        assertReads(ids, observed);
        awaitFullReplication(clientA, change == Change.FAILOVER ? 2 : 3);
        backwards.forEachRemaining(newestFirst::add);

        SequencedRecords.assertSequences(0, 600, oldestFirst);
        Collections.reverse(newestFirst);
        SequencedRecords.assertSequences(0, 600, newestFirst);
        SequencedRecords.assertSequences(600, 800, SequencedRecords.poll(tail, 200));
        assertReads(ids, observed);
    }

    @ParameterizedTest
    @CsvSource({"FAILOVER, PACKED", "FAILOVER, PLAIN", "REBALANCE, PACKED", "REBALANCE, PLAIN"})
    void everySubscriptionTypeContinuesWithoutRedelivery(Change change, Format format) {
        RecordStream stream = startCluster(format);
        var recovered = new AtomicBoolean();
        Queue<Delivery> single = new ConcurrentLinkedQueue<>();
        Queue<Delivery> batched = new ConcurrentLinkedQueue<>();
        Queue<Delivery> typed = new ConcurrentLinkedQueue<>();
        Queue<Delivery> redriven = new ConcurrentLinkedQueue<>();
        Group stalling = stream.group("single").backOff(Duration.ofMillis(10), Duration.ofMillis(200));
        stalling.concurrency(2).subscribe(record -> {
            failIf(!recovered.get() && SequencedRecords.getSequence(record) == 0);
            single.add(record);
        });
        stream.group("batches").subscribeBatches(16, batched::addAll);
        stream.as(SEQUENCE_CODEC).group("typed").subscribeAsync((n, record) -> completedFuture(typed.add(record)));
        Group deadLettering = stream.group("dead-lettering").deadLetterAfter(1);
        deadLettering.subscribe(record -> {
            if (SequencedRecords.getSequence(record) % 100 == 0) {
                failIf(!recovered.get());
                redriven.add(record);
            }
        });
        Poller poller = stream.group("pull").pull();
        SequencedRecords.publishInRounds(stream, 0, 200, 50);
        List<Delivery> polled = new ArrayList<>(SequencedRecords.poll(poller::poll, 200));
        poller.ack(polled.subList(0, 120));

        applyChange(change);
        SequencedRecords.publishInRounds(stream, 200, 400, 50);
        polled.addAll(SequencedRecords.poll(poller::poll, 200));
        awaitLag(280, stream.group("pull"));
        poller.ack(polled);
        awaitLag(
                IntStream.range(0, 400)
                        .filter(n -> n % SequencedRecords.KEY_COUNT == 0)
                        .count(),
                stalling);
        assertFalse(stalling.describe().stalls().isEmpty());
        awaitLag(0, deadLettering);
        recovered.set(true);
        assertEquals(4, deadLettering.redrive());
        stream.describe().groups().forEach(group -> awaitLag(0, stream.group(group)));
        await("the redrive").until(() -> deadLettering.deadLetterCount() == 0);

        List.of(single, batched, typed, polled).forEach(handled -> SequencedRecords.assertSequences(0, 400, handled));
        assertEquals(
                List.of(0, 100, 200, 300),
                redriven.stream().map(SequencedRecords::getSequence).sorted().toList());
        batched.clear();
        assertEquals(400, stream.group("batches").reset(Start.BEGINNING));
        awaitLag(0, stream.group("batches"));
        SequencedRecords.assertSequences(0, 400, batched);
    }

    @ParameterizedTest
    @CsvSource({"FAILOVER, PACKED", "REBALANCE, PLAIN"})
    void retentionKeepsUnhandledRecordsThenTrimsAllSegments(Change change, Format format) {
        RecordStream stream = startCluster(format);
        stream.retain(Retention.keepAll().withUntilHandled(true));
        Group group = stream.group(GROUP);
        group.create();
        SequencedRecords.publish(stream, 0, 200);
        try (Poller poller = group.pull()) {
            poller.ack(SequencedRecords.poll(poller::poll, 200));
        }
        SequencedRecords.publish(stream, 200, 300);

        applyChange(change);
        SequencedRecords.publish(stream, 300, 400);

        await("trimming of the handled records").until(() -> stream.length() == 200);
        assertEquals(200, group.describe().lag());
        SequencedRecords.assertSequences(200, 400, stream.range().toList());
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();
        group.subscribe(handled::add);
        await("empty nodes")
                .until(() -> cluster.servers.stream()
                                .skip(1)
                                .mapToLong(RedisInspector::countEntries)
                                .sum()
                        == 0);
        SequencedRecords.assertSequences(200, 400, handled);
    }

    @Test
    void rangeFailsWithoutReplicaAndWarnsAfterForcedRemoval() {
        cluster.start(3);
        clientA = cluster.connect("a");
        RecordStream stream = clientA.stream(STREAM, new StreamOptions(1, 1, Format.PACKED));
        SequencedRecords.publish(stream, 0, 30);
        RedisServer onlyReplica = cluster.getServer(stream.locate("any").nodes().get(0));
        Stream<StreamRecord> range = stream.range();

        onlyReplica.kill();
        assertFails(Reason.UNREACHABLE, range::toList, "stream 'orders' partition 0", onlyReplica.address());
        clientA.nodes().giveUp(List.of(onlyReplica.uri()));
        SequencedRecords.publish(stream, 30, 40);

        SequencedRecords.assertSequences(30, 40, stream.range().toList());
        assertEquals(1, log.findLines("This read may lack records").size());
    }

    @Test
    void lostSealedSegmentIsGapForEveryReadType() {
        cluster.start(3);
        clientA = cluster.connect("a");
        RecordStream stream = clientA.stream(STREAM, new StreamOptions(1, 1, Format.PACKED));
        SequencedRecords.publish(stream, 0, 30);
        RedisServer first = cluster.getServer(stream.locate("any").nodes().get(0));
        clientA.nodes().remove(first.uri());
        RedisServer second = cluster.getServer(stream.locate("any").nodes().get(0));
        second.kill();
        clientA.nodes().giveUp(List.of(second.uri()));
        SequencedRecords.publish(stream, 30, 40);
        var gap = new Gap(STREAM, 0, 1, 30);
        List<Gap> gaps = new ArrayList<>();

        assertFails(Reason.NOT_FOUND, () -> stream.range().toList(), gap.toString());
        SequencedRecords.assertSequences(
                30, 40, stream.range(Range.all().onGap(gaps::add)).toList());
        assertEquals(10, stream.range(Range.all().reversed().onGap(gaps::add)).count());
        assertEquals(List.of(gap, gap), gaps);
        Tail tail = stream.tail(Start.BEGINNING);
        assertFails(Reason.NOT_FOUND, () -> tail.poll(10, Duration.ofMinutes(1)), gap.toString());
        SequencedRecords.assertSequences(30, 40, SequencedRecords.poll(tail, 10));
    }

    private RecordStream startCluster(Format format) {
        cluster.start(3);
        clientA = cluster.connect("a");
        return clientA.stream(STREAM, new StreamOptions(6, 2, format));
    }

    /** Both changes take the first server out of the view. A failover is still in progress when this method returns. */
    private void applyChange(Change change) {
        if (change == Change.REBALANCE) {
            clientA.nodes().add(cluster.addServer().uri());
            clientA.nodes().remove(cluster.getServer(0).uri());
        }
        cluster.getServer(0).kill();
    }

    private static void assertReads(List<RecordId> published, RecordStream stream) {
        List<RecordId> ids =
                published.stream().sorted(SequencedRecords.RANGE_ORDER).toList();
        assertEquals(ids.size(), stream.length());
        assertEquals(ids, stream.range().map(StreamRecord::id).toList());
        List<RecordId> reversedIds = new ArrayList<>(
                stream.range(Range.all().from(ids.get(500)).to(ids.get(700)).reversed())
                        .map(StreamRecord::id)
                        .toList());
        Collections.reverse(reversedIds);
        assertEquals(ids.subList(500, 701), reversedIds);
        assertEquals(
                599, SequencedRecords.getSequence(stream.get(published.get(599)).orElseThrow()));
        assertEquals(
                IntStream.range(0, 800)
                        .filter(n -> n % SequencedRecords.KEY_COUNT == 5)
                        .boxed()
                        .toList(),
                stream.history(SequencedRecords.getKey(5))
                        .map(SequencedRecords::getSequence)
                        .toList());
    }

    private static void failIf(boolean condition) {
        if (condition) {
            throw new IllegalStateException("injected failure");
        }
    }
}
