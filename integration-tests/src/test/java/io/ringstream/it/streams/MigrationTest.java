package io.ringstream.it.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.CopyProgress;
import io.ringstream.Delivery;
import io.ringstream.ImportReport;
import io.ringstream.Poller;
import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RedisStream;
import io.ringstream.Retention;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import io.ringstream.codec.JsonLines;
import io.ringstream.testkit.RedisServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Import and export, on a healthy cluster. */
class MigrationTest extends SharedClusterTest {
    private RedisServer server;

    @BeforeAll
    void startExternalServer() {
        server = cluster.addServer();
    }

    @ParameterizedTest
    @EnumSource
    void repeatedImportUpdatesGroupPositions(Format format) {
        ExternalStream source = createExternalStream().add(0, 3000);
        source.consume("billing", 1000, 3, 500, 999);
        source.consume("done", 3000);
        server.call("XGROUP", "CREATE", source.name(), "idle", "0");
        RecordStream stream = createStream(8, format);
        List<CopyProgress> progress = new ArrayList<>();

        ImportReport first = stream.importFrom(source.toRedisStream(), true, progress::add);

        assertEquals(
                new ImportReport(
                        3000,
                        0,
                        false,
                        List.of(
                                createImportedGroup("billing", 3),
                                createImportedGroup("done", 0),
                                createImportedGroup("idle", 0))),
                first);
        assertEquals(new CopyProgress(0, 3000), progress.get(0));
        assertEquals(new CopyProgress(3000, 3000), progress.get(progress.size() - 1));
        assertEquals(List.of(2003L, 0L, 3000L), getLags(stream));

        source.add(3000, 3100).consume("billing", 2050, 3, 1500, 3049);
        assertEquals(100, stream.importFrom(source.toRedisStream()).added());
        assertEquals(0, stream.importFrom(source.toRedisStream()).added());

        SequencedRecords.assertSequences(0, 3100, stream.range().toList());
        assertEquals(List.of(53L, 100L, 3100L), getLags(stream));
        try (Poller poller = stream.group("billing").pull()) {
            List<Delivery> records = poll(poller, 53);
            poller.ack(records);
            assertEquals(
                    Stream.concat(
                                    Stream.of(3, 1500),
                                    IntStream.range(3049, 3100).boxed())
                            .toList(),
                    records.stream().map(SequencedRecords::getSequence).sorted().toList());
        }
        assertEquals(0, stream.group("billing").describe().lag());
    }

    @Test
    void importAfterCutoverDoesNotRewindGroupsOrReorderRecords() {
        ExternalStream source = createExternalStream().add(0, 50);
        source.consume("billing", 10);
        RecordStream stream = createStream(2);
        stream.importFrom(source.toRedisStream());
        SequencedRecords.publish(stream, 50, 60);
        try (Poller poller = stream.group("billing").pull()) {
            poller.ack(poll(poller, 50));
        }

        assertEquals(
                new ImportReport(0, 0, false, List.of(new ImportReport.Group("billing", false, 0))),
                stream.importFrom(source.toRedisStream()));
        assertEquals(0, stream.group("billing").describe().lag());
        source.add(60, 61);
        assertFails(
                Reason.CONFLICT, () -> stream.importFrom(source.toRedisStream()), "entry 61-0", "after newer records");
        assertEquals(60, stream.length());
    }

    @Test
    void interruptedImportResumes() {
        ExternalStream source = createExternalStream().add(0, 9000);
        RecordStream stream = createStream(64);

        assertThrows(
                CancellationException.class,
                () -> stream.importFrom(source.toRedisStream(), true, progress -> {
                    if (progress.done() > 4000) {
                        throw new CancellationException();
                    }
                }));
        long importedCount = stream.length();

        assertTrue(importedCount > 4000 && importedCount < 9000);
        assertEquals(
                9000 - importedCount,
                clientB.stream(stream.name()).importFrom(source.toRedisStream()).added());
        SequencedRecords.assertSequences(0, 9000, stream.range().toList());
    }

    @Test
    void concurrentImportIsRejected() {
        ExternalStream source = createExternalStream().add(0, 100);
        RecordStream stream = createStream(2);

        stream.importFrom(source.toRedisStream(), true, progress -> {
            if (progress.done() == 0) {
                assertFails(
                        Reason.CONFLICT,
                        () -> clientB.stream(stream.name()).importFrom(source.toRedisStream()),
                        "another import");
            }
        });

        SequencedRecords.assertSequences(0, 100, stream.range().toList());
    }

    @ParameterizedTest
    @EnumSource
    void binaryDuplicateAndReservedFieldNamesRoundTrip(Format format) {
        ExternalStream source = createExternalStream();
        List.of(
                        List.of("customer", "\u00ff\0", "blob", "\0\u00fe\r\n", "", ""),
                        List.of("tag", "a", "customer", "first", "tag", "b", "customer", "last", "tag", "c"),
                        List.of("\u00ff %+", "binary name", "\u00fe %+", "another", "customer", ""),
                        List.of("ringstream.source", "mine", "ringstream.field.1.x", "also mine", "_key", "k"))
                .forEach(source::addRaw);
        RecordStream stream = createStream(1, format);
        ExternalStream exported = createExternalStream();

        ImportReport report = stream.importFrom(source.toRedisStream());
        assertEquals(4, stream.exportTo(exported.toRedisStream()));

        assertEquals(1, report.withoutKey());
        List<StreamRecord> records = stream.range().toList();
        assertArrayEquals(new byte[] {-1, 0}, records.get(0).keyBytes());
        assertEquals("last", records.get(1).key());
        assertEquals("c", records.get(1).get("tag"));
        assertEquals("a", records.get(1).get("ringstream.field.1.tag"));
        assertEquals(source.readRawEntries(), exported.readRawEntries());
        assertEquals(0, stream.importFrom(source.toRedisStream()).added());
    }

    @Test
    void invalidSourceOrKeyFieldIsRejectedWithoutChanges() {
        ExternalStream source = createExternalStream().add(0, 50);
        ExternalStream other = createExternalStream();
        server.call("XADD", other.name(), "1-0", "customer", "key-0", "n", "different");
        server.call("SET", "text", "x");
        RecordStream stream = clientA.stream(generateStreamName());

        assertFails(
                Reason.NOT_FOUND,
                () -> stream.importFrom(createExternalStream().toRedisStream()),
                "there is no stream");
        assertFails(
                Reason.NOT_FOUND,
                () -> stream.importFrom(new ExternalStream(server, "text").toRedisStream()),
                "is a string");
        assertFails(
                Reason.NOT_FOUND,
                () -> stream.importFrom(source.toRedisStream("Customer")),
                "'Customer'",
                "[customer, n]");
        assertFails(Reason.NOT_FOUND, stream::describe);
        stream.importFrom(source.toRedisStream());
        assertFails(Reason.CONFLICT, () -> stream.importFrom(other.toRedisStream()), "another source");
        stream.retain(Retention.keepAll().withMaxRecords(1000));
        assertFails(Reason.CONFLICT, () -> stream.importFrom(source.toRedisStream()), "retention");
        assertEquals(50, stream.length());
    }

    @Test
    void changedKeyFieldIsRejectedWhenTargetPartitionIsEmpty() {
        ExternalStream source = createExternalStream().add(0, 3);
        RecordStream stream = createStream(64);
        stream.importFrom(source.toRedisStream());

        assertFails(Reason.CONFLICT, () -> stream.importFrom(source.toRedisStream("n")), "another key field");
        assertEquals(3, stream.length());
    }

    @Test
    void invalidEntryIsReportedAndImportResumesAfterItsDeletion() {
        ExternalStream source = createExternalStream().add(0, 10);
        server.call("XADD", source.name(), "10-1", "customer", "k".repeat(5000));
        source.add(10, 20);
        RecordStream stream = createStream(2);

        assertFails(Reason.INVALID_RECORD, () -> stream.importFrom(source.toRedisStream()), "entry 10-1", "4096");
        server.call("XDEL", source.name(), "10-1");
        stream.importFrom(source.toRedisStream());

        SequencedRecords.assertSequences(0, 20, stream.range().toList());
        server.call("XADD", source.name(), "21-18446744073709551615", "customer", "k");
        assertFails(Reason.INVALID_RECORD, () -> stream.importFrom(source.toRedisStream()), "2^63");
    }

    @Test
    void unimportableGroupsAreRejectedBeforeCopying() {
        ExternalStream source = createExternalStream().add(0, 100_001);
        server.call("XGROUP", "CREATE", source.name(), "never acknowledges", "0");
        server.call(
                "EVAL",
                "redis.call('XREADGROUP', 'GROUP', ARGV[1], 'c', 'STREAMS', KEYS[1], '>')",
                "1",
                source.name(),
                "never acknowledges");
        ExternalStream unnamed = createExternalStream().add(0, 5);
        server.call("XGROUP", "CREATE", unnamed.name(), "", "0");
        RecordStream stream = createStream(1);

        assertFails(
                Reason.CONFLICT, () -> stream.importFrom(source.toRedisStream()), "100001 pending", "without groups");
        assertFails(Reason.CONFLICT, () -> stream.importFrom(unnamed.toRedisStream()), "cannot be empty");

        assertEquals(0, stream.length());
        assertEquals(
                new ImportReport(5, 0, false, List.of()),
                stream.importFrom(unnamed.toRedisStream(), false, progress -> {}));
    }

    @Test
    void sourceTrimmedPastTheLastRunFailsEveryLaterRun() {
        ExternalStream source = createExternalStream().add(0, 10);
        RecordStream stream = createStream(2);
        stream.importFrom(source.toRedisStream());
        source.add(10, 20);
        server.call("XTRIM", source.name(), "MAXLEN", "15");
        assertFalse(stream.importFrom(source.toRedisStream()).outrun());

        source.add(20, 40);
        server.call("XTRIM", source.name(), "MAXLEN", "15");

        assertFails(
                Reason.CONFLICT,
                () -> stream.importFrom(source.toRedisStream()),
                "was trimmed ahead of the import",
                "20-0");
        server.call("XTRIM", source.name(), "MAXLEN", "0");
        assertFails(
                Reason.CONFLICT,
                () -> stream.importFrom(source.toRedisStream()),
                "was trimmed ahead of the import",
                "20-0");
        SequencedRecords.assertSequences(0, 20, stream.range().toList());
    }

    @Test
    void sourceUsesOwnCredentialsWithoutExposingThem() {
        RedisServer protectedServer = cluster.addServer(RedisServer.builder().password("sesame"));
        ExternalStream source = new ExternalStream(protectedServer, "orders").add(0, 5);
        var wrongPassword = new RedisStream(protectedServer.uri().replace("sesame", "barley"), "orders", "customer");
        RecordStream stream = createStream(1);

        var failure = assertThrows(RingstreamException.class, () -> stream.importFrom(wrongPassword));

        assertEquals(Reason.DENIED, failure.reason());
        assertFalse((failure.getMessage() + wrongPassword).contains("barley"));
        assertEquals(5, stream.importFrom(source.toRedisStream()).added());
    }

    @Test
    void exportPreservesKeyOrderAndRejectsExistingTarget() {
        RecordStream stream = createStream(8);
        List<RecordId> ids = SequencedRecords.publishInRounds(stream, 0, 5000, 1000);
        ExternalStream target = createExternalStream();

        assertEquals(5000, stream.exportTo(target.toRedisStream()));

        assertFails(Reason.CONFLICT, () -> stream.exportTo(target.toRedisStream()), "exists");
        assertFails(
                Reason.CONFLICT, () -> stream.exportTo(createExternalStream().toRedisStream("n")), "not its key");
        RecordStream reimported = createStream(3);
        reimported.importFrom(target.toRedisStream());
        SequencedRecords.assertSequences(0, 5000, reimported.range().toList());
        assertEquals(
                1,
                stream.exportTo(
                        createExternalStream().toRedisStream(),
                        Range.all().from(ids.get(7)).to(ids.get(7)),
                        progress -> {}));
    }

    @Test
    void jsonLinesEncodeNonTextBytesAsBase64() throws IOException {
        RecordStream stream = createStream(1);
        RecordId first = stream.add(new byte[] {-1}, Map.of("é\n", "🙂\""));
        RecordId second = stream.add(Map.of("", new byte[] {0, -2}));
        var out = new ByteArrayOutputStream();

        assertEquals(2, JsonLines.export(stream.range(), out));

        assertEquals("""
                {"key":{"base64":"/w=="},"fields":{"é\\n":"🙂\\""},"id":"%s","partition":0}
                {"fields":{"":{"base64":"AP4="}},"id":"%s","partition":0}
                """.formatted(first, second), out.toString(UTF_8));
    }

    private ExternalStream createExternalStream() {
        return new ExternalStream(server, generateStreamName());
    }

    private static ImportReport.Group createImportedGroup(String name, long pending) {
        return new ImportReport.Group(name, true, pending);
    }

    private static List<Long> getLags(RecordStream stream) {
        return Stream.of("billing", "done", "idle")
                .map(group -> stream.group(group).describe().lag())
                .toList();
    }
}
