package io.ringstream.it.streams;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.it.TestCluster;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class MigrationUnderFaultsTest extends ClusterTest {
    @Test
    void importSurvivesFailoverAndExportSurvivesRebalance() {
        cluster.start(3);
        clientA = cluster.connect("a");
        RecordStream stream = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(6));
        ExternalStream source = new ExternalStream(cluster.addServer(), "source").add(0, 12_000);
        source.consume(GROUP, 5000, 17, 4000);
        var killed = new AtomicBoolean();
        var added = new AtomicBoolean();

        stream.importFrom(source.toRedisStream(), true, progress -> {
            if (progress.done() > 2000 && killed.compareAndSet(false, true)) {
                cluster.getServer(0).kill();
            }
        });
        var target = new ExternalStream(source.server(), "copy");
        stream.exportTo(target.toRedisStream(), Range.all(), progress -> {
            if (progress.done() > 0 && added.compareAndSet(false, true)) {
                clientA.nodes().add(cluster.addServer().uri());
                TestCluster.awaitFullReplication(clientA, 3);
            }
        });

        assertTrue(killed.get() && added.get());
        SequencedRecords.assertSequences(0, 12_000, stream.range().toList());
        assertEquals(7002, stream.group(GROUP).describe().lag());
        assertEquals(groupEntriesByKey(source), groupEntriesByKey(target));
    }

    @Test
    void batchStoredOnlyOnHeadIsNotImportedTwice() {
        cluster.start(3);
        clientA = cluster.connect("a");
        RecordStream stream = clientA.stream(STREAM, new StreamOptions(1, 2, Format.PLAIN));
        Ringstream failing = cluster.connect("failing", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        ExternalStream source = new ExternalStream(cluster.addServer(), "source").add(0, 200);
        List<String> chain = stream.locate("any").nodes();
        RedisServer head = cluster.getServer(chain.get(0));
        RedisServer tail = cluster.getServer(chain.get(1));

        assertThrows(
                RingstreamException.class,
                () -> failing.stream(STREAM).importFrom(source.toRedisStream(), true, progress -> {
                    if (progress.done() > 0) {
                        // The tail still serves leases and probes, and rejects only appends.
                        tail.call("ACL", "SETUSER", "default", "-xadd");
                    }
                }));
        failing.close();
        assertTrue(RedisInspector.countEntries(head) > RedisInspector.countEntries(tail));
        tail.call("ACL", "SETUSER", "default", "+xadd");

        stream.importFrom(source.toRedisStream());

        SequencedRecords.assertSequences(0, 200, stream.range().toList());
    }

    private static Map<String, List<List<String>>> groupEntriesByKey(ExternalStream stream) {
        return stream.readRawEntries().stream()
                .collect(Collectors.groupingBy(fieldsAndValues -> fieldsAndValues.get(1)));
    }
}
