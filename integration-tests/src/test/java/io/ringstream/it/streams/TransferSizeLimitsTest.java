package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Imports and exports whose entries jump from a few bytes to 1 MB, and whose connections break. */
class TransferSizeLimitsTest extends SharedClusterTest {
    private static final int SMALL_COUNT = 600;
    private static final int TOTAL_COUNT = SMALL_COUNT + 24;
    private static final int LARGE_BYTES = 1_000_000;

    /** The server closes a connection whose reply exceeds the limit, so a constant connection count proves the bound. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void repliesOfAReadOnlyReplicaStayWithinTheDocumentedBound(boolean scriptsAllowed) throws IOException {
        RedisServer primary = cluster.addServer("--repl-diskless-sync-delay", "0");
        addMixedEntries(new ExternalStream(primary, "orders"));
        RedisServer replica = cluster.addServer("--replicaof", "127.0.0.1", "" + primary.port());
        await("the replica")
                .ignoreExceptions()
                .until(() -> replica.call("XLEN", "orders").equals("" + TOTAL_COUNT));
        limitReplies(replica, scriptsAllowed ? "3mb" : "18mb");
        if (!scriptsAllowed) {
            replica.call("ACL", "SETUSER", "default", "-@scripting");
        }
        RecordStream stream = createStream(2);

        assertEquals(
                TOTAL_COUNT,
                stream.importFrom(new ExternalStream(replica, "orders").toRedisStream())
                        .added());

        assertEquals(0, countOversizedReplies(replica));
        SequencedRecords.assertSequences(0, TOTAL_COUNT, stream.range().toList());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void replyThatExceedsTheServersLimitIsRetriedSmaller(boolean scriptsAllowed) throws IOException {
        ExternalStream source = addMixedEntries(new ExternalStream(cluster.addServer(), "orders"));
        limitReplies(source.server(), "1500kb");
        if (!scriptsAllowed) {
            source.server().call("ACL", "SETUSER", "default", "-@scripting");
        }
        RecordStream stream = createStream(2);

        stream.importFrom(source.toRedisStream());

        assertTrue(countOversizedReplies(source.server()) > 0);
        SequencedRecords.assertSequences(0, TOTAL_COUNT, stream.range().toList());
    }

    @Test
    void entryThatExceedsTheServersLimitFailsWithTheCause() {
        ExternalStream source = new ExternalStream(cluster.addServer(), "orders");
        source.server().call("XADD", "orders", "*", "customer", "c", "padding", "x".repeat(LARGE_BYTES));
        limitReplies(source.server(), "100kb");

        assertFails(
                Reason.UNREACHABLE,
                () -> createStream(1).importFrom(source.toRedisStream()),
                "client-output-buffer-limit");
    }

    @Test
    void exportResumesAfterALostReplyWithoutDuplicates() {
        RecordStream stream = createStream(1);
        SequencedRecords.publish(stream, 0, SMALL_COUNT);
        SequencedRecords.publish(stream, SMALL_COUNT, SMALL_COUNT + 5, LARGE_BYTES);
        ExternalStream target = new ExternalStream(cluster.addServer(), "orders");
        var dropped =
                cluster.network.dropNextReply("a", target.server().address(), request -> request.contains("XADD"));

        assertEquals(SMALL_COUNT + 5, stream.exportTo(target.toRedisStream()));

        assertTrue(dropped.isDone());
        RecordStream copy = createStream(1);
        copy.importFrom(target.toRedisStream());
        SequencedRecords.assertSequences(0, SMALL_COUNT + 5, copy.range().toList());
    }

    @Test
    void exportFailsIfTheTargetRestartsEmpty() {
        RecordStream stream = createStream(1);
        SequencedRecords.publish(stream, 0, 4, LARGE_BYTES);
        ExternalStream target = new ExternalStream(cluster.addServer(), "orders");
        var restarted = new AtomicBoolean();

        assertFails(
                Reason.CONFLICT,
                () -> stream.exportTo(target.toRedisStream(), Range.all(), progress -> {
                    if (progress.done() > 0 && restarted.compareAndSet(false, true)) {
                        target.server().restartEmpty();
                    }
                }),
                "the server lost data");
    }

    private static ExternalStream addMixedEntries(ExternalStream source) {
        source.add(0, SMALL_COUNT);
        String padding = "x".repeat(LARGE_BYTES);
        for (int n = SMALL_COUNT; n < TOTAL_COUNT; n++) {
            source.server()
                    .call(
                            "XADD",
                            source.name(),
                            "*",
                            "customer",
                            SequencedRecords.getKey(n),
                            "n",
                            "" + n,
                            "padding",
                            padding);
        }
        return source;
    }

    private static void limitReplies(RedisServer server, String size) {
        server.call("CONFIG", "SET", "client-output-buffer-limit", "normal " + size + " 0 0");
    }

    private static long countOversizedReplies(RedisServer server) throws IOException {
        return Files.readString(server.folder().resolve("server.log"))
                .lines()
                .filter(line -> line.contains("output buffer limits"))
                .count();
    }
}
