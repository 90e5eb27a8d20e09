package io.ringstream.it.streams;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.ImportReport;
import io.ringstream.Poller;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sources that lose entries or ids between two runs of an import, or during one. */
class ImportSourceChangesTest extends SharedClusterTest {
    private RedisServer server;

    @BeforeAll
    void startSourceServer() {
        server = cluster.addServer();
    }

    /** The new ids end before the deleted id 3000-0, at it, after it, or more than a page after it. */
    @ParameterizedTest
    @ValueSource(ints = {5, 15, 3000, 3010, 6000})
    void loweredLastIdFailsTheImport(int entryCount) {
        ExternalStream source = createSource().add(0, 5);
        server.call("XADD", source.name(), "3000-0", "customer", "key-0", "n", "-1");
        RecordStream stream = createStream(8);
        stream.importFrom(source.toRedisStream());
        server.call("XDEL", source.name(), "3000-0");
        lowerLastId(source, "5-0", 6);
        source.add(5, entryCount);

        assertFails(Reason.CONFLICT, () -> stream.importFrom(source.toRedisStream()), "last id was lowered");

        assertEquals(6, stream.length());
    }

    @Test
    void deletedNewestEntryDoesNotFailTheImport() {
        ExternalStream source = createSource().add(0, 10);
        RecordStream stream = createStream(4);
        stream.importFrom(source.toRedisStream());
        server.call("XDEL", source.name(), "10-0");

        assertEquals(0, stream.importFrom(source.toRedisStream()).added());
        assertEquals(5, stream.importFrom(source.add(10, 15).toRedisStream()).added());
    }

    @Test
    void trimDuringARunFailsThatRunAndTheNext() {
        ExternalStream source = createSource().add(0, 5000);
        RecordStream stream = createStream(2);

        assertFails(
                Reason.CONFLICT,
                () -> stream.importFrom(source.toRedisStream(), true, progress -> {
                    if (progress.done() > 0) {
                        server.call("XTRIM", source.name(), "MAXLEN", "100");
                    }
                }),
                "was trimmed ahead of the import");

        assertFails(
                Reason.CONFLICT, () -> stream.importFrom(source.toRedisStream()), "was trimmed ahead of the import");
    }

    @Test
    void removalOfOnlyImportedEntriesDoesNotFailTheImport() {
        ExternalStream source = createSource().add(0, 10);
        RecordStream stream = createStream(2);
        stream.importFrom(source.toRedisStream());
        server.call("XTRIM", source.name(), "MAXLEN", "0");

        assertEquals(0, stream.importFrom(source.toRedisStream()).added());

        source.add(10, 15);
        if (hasEntriesAddedCounter(source)) {
            assertEquals(5, stream.importFrom(source.toRedisStream()).added());
            SequencedRecords.assertSequences(0, 15, stream.range().toList());
        } else {
            assertFails(
                    Reason.CONFLICT,
                    () -> stream.importFrom(source.toRedisStream()),
                    "was trimmed ahead of the import");
        }
    }

    @Test
    void pendingEntriesThatWereDeletedAreNotDeliveredAgain() {
        ExternalStream source = createSource().add(0, 2500);
        server.call("XGROUP", "CREATE", source.name(), "billing", "0");
        RecordStream stream = createStream(4);
        stream.importFrom(source.toRedisStream());
        server.callForList("XREADGROUP", "GROUP", "billing", "c", "COUNT", "2498", "STREAMS", source.name(), ">");
        server.call("XTRIM", source.name(), "MAXLEN", "10");
        server.call("XDEL", source.name(), "2492-0", "2494-0", "2498-0");

        ImportReport report = stream.importFrom(source.toRedisStream());

        assertEquals(List.of(new ImportReport.Group("billing", true, 5)), report.groups());
        assertEquals(7, stream.group("billing").describe().lag());
        try (Poller poller = stream.group("billing").pull()) {
            assertEquals(
                    IntStream.of(2490, 2492, 2494, 2495, 2496, 2498, 2499)
                            .boxed()
                            .toList(),
                    poll(poller, 7).stream()
                            .map(SequencedRecords::getSequence)
                            .sorted()
                            .toList());
        }
    }

    private ExternalStream createSource() {
        return new ExternalStream(server, generateStreamName());
    }

    private void lowerLastId(ExternalStream source, String lastId, int entriesAdded) {
        if (hasEntriesAddedCounter(source)) {
            server.call("XSETID", source.name(), lastId, "ENTRIESADDED", "" + entriesAdded, "MAXDELETEDID", lastId);
        } else {
            server.call("XSETID", source.name(), lastId);
        }
    }

    private boolean hasEntriesAddedCounter(ExternalStream source) {
        return server.callForList("XINFO", "STREAM", source.name()).contains("entries-added");
    }
}
