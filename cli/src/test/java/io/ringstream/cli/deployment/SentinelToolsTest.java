package io.ringstream.cli.deployment;

import static io.ringstream.Finding.Check.PERMISSIONS;
import static io.ringstream.Finding.Check.REACHABILITY;
import static io.ringstream.Finding.Check.TOPOLOGY;
import static io.ringstream.Finding.Level.ERROR;
import static io.ringstream.Finding.Level.OK;
import static io.ringstream.Finding.Level.WARNING;
import static io.ringstream.cli.ClusterTestBase.assertFails;
import static io.ringstream.cli.ClusterTestBase.assertSucceeds;
import static io.ringstream.cli.ClusterTestBase.parseJson;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.Credentials;
import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.RedisStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.StreamOptions;
import io.ringstream.cli.CommandResult;
import io.ringstream.cli.doctor.DoctorResult;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import io.ringstream.testkit.SentinelGroup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/** Status, doctor, import and export on one Sentinel group. The tests that change it for good run last. */
@Timeout(120)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SentinelToolsTest {
    private static final Credentials SENTINEL_CREDENTIALS = new Credentials(null, "sentinel-secret");

    @AutoClose
    static final SentinelGroup group = SentinelGroup.builder()
            .masters(2)
            .password("data-secret")
            .sentinelPassword(SENTINEL_CREDENTIALS.password())
            .options(DoctorResult.getRecommendedArgs())
            .start();

    private final String uris = String.join(",", group.getUris());

    @Test
    @Order(1)
    void addressListAndCredentialsComeFromOptionsOrEnvironment() {
        var environment =
                Map.of("RINGSTREAM_REDIS", uris, "RINGSTREAM_SENTINEL_PASSWORD", SENTINEL_CREDENTIALS.password());
        assertSucceeds(execute(environment, "streams", "create", "orders", "--partitions", "2"));

        JsonNode nodes = parseJson(assertSucceeds(execute(environment, "status", "--json", "--redis", uris)))
                .get("nodes");

        assertEquals(
                group.getMasters().stream()
                        .map(master -> master.getPrimary().address())
                        .toList(),
                nodes.findValuesAsText("primary"));
        assertFails(1, "Sentinel's own", CommandResult.execute("status", "--redis", uris));
        assertFails(
                2,
                "RINGSTREAM_SENTINEL_PASSWORD is not",
                execute(Map.of("RINGSTREAM_SENTINEL_USER", "app"), "status", "--redis", uris));
        assertFails(1, "#m0 (at ", execute(environment, "status", "--redis", uris.replace(":data-secret@", "")));
    }

    @Test
    @Order(2)
    void doctorChecksSentinelsAndTheirCredentials() {
        diagnose(SENTINEL_CREDENTIALS, uris)
                .assertFinding(TOPOLOGY, OK, "2 master names")
                .assertFinding(REACHABILITY, OK, "2 servers");
        diagnose(SENTINEL_CREDENTIALS, group.getUris()[0])
                .assertFinding(TOPOLOGY, WARNING, "the only node is a Sentinel group");
        diagnose(SENTINEL_CREDENTIALS, group.getUris()[0] + "0")
                .assertFinding(TOPOLOGY, ERROR, "no primary named 'm00'");
        DoctorResult.diagnose(uris).assertFinding(PERMISSIONS, ERROR, "needs a password");
        RedisServer firstSentinel = group.getSentinels().getFirst();
        diagnose(SENTINEL_CREDENTIALS, "redis-sentinel://:data-secret@" + firstSentinel.address() + "#m0")
                .assertFinding(TOPOLOGY, WARNING, "names one Sentinel");

        var user = new Credentials("app", "secret");
        group.getSentinels().forEach(sentinel -> sentinel.call("ACL", "SETUSER", "app", "on", ">secret"));
        diagnose(user, uris).assertFinding(PERMISSIONS, ERROR, "sentinel|get-master-addr-by-name");
        group.getSentinels()
                .forEach(sentinel -> sentinel.call("ACL", "SETUSER", "app", "+sentinel|get-master-addr-by-name"));
        diagnose(user, uris).assertFinding(TOPOLOGY, OK, "2 master names");
    }

    @Test
    @Order(3)
    void externalSentinelsReceiveOnlyTheirOwnCredentials() {
        String uri = group.getUri(group.getMaster(0));
        group.getMaster(0).getPrimary().call("XADD", "events", "*", "key", "k");
        var environment = new HashMap<>(
                Map.of("RINGSTREAM_REDIS", uris, "RINGSTREAM_SENTINEL_PASSWORD", SENTINEL_CREDENTIALS.password()));
        String[] importCommand = {"import", "orders", "--source-stream", "events", "--key-field", "key", "--source", uri
        };
        assertFails(1, "a Sentinel denied access", execute(environment, importCommand));

        environment.put("RINGSTREAM_SOURCE_SENTINEL_PASSWORD", SENTINEL_CREDENTIALS.password());
        assertTrue(assertSucceeds(execute(environment, importCommand)).startsWith("Added 1 record"));
        assertFails(1, "a Sentinel denied access", execute(environment, "export", "orders", "--target", uri));

        environment.put("RINGSTREAM_TARGET_SENTINEL_PASSWORD", SENTINEL_CREDENTIALS.password());
        assertFails(
                1,
                "needs a password",
                execute(environment, "export", "orders", "--target", uri.replace(":data-secret@", "")));
        assertSucceeds(execute(environment, "export", "orders", "--target", uri));
        assertEquals("1", group.getMaster(0).getPrimary().call("XLEN", "orders"));
    }

    @Test
    @Order(4)
    void importFollowsFailoverAndExportDetectsLostEntries() {
        ReplicationGroup first = group.getMaster(0);
        ReplicationGroup second = group.getMaster(1);
        try (RedisServer node = RedisServer.start();
                Ringstream client = Ringstream.connect(node.uri())) {
            RecordStream original = LargeRecords.publish(client, "original");
            var firstStream = new RedisStream(group.getUri(first), "large", "key", SENTINEL_CREDENTIALS);
            original.exportTo(firstStream);
            first.awaitReplication();

            RecordStream imported =
                    client.stream("imported", StreamOptions.defaults().withPartitions(1));
            imported.importFrom(firstStream, false, LargeRecords.runBeforeSecondPage(() -> {
                first.getPrimary().kill();
                group.failOver(first);
            }));
            LargeRecords.assertComplete(imported);

            // The former primary keeps running, and acknowledges the second page.
            var secondStream = new RedisStream(group.getUri(second), "large", "key", SENTINEL_CREDENTIALS);
            var failure = assertThrows(
                    RingstreamException.class,
                    () -> original.exportTo(
                            secondStream, Range.all(), LargeRecords.runBeforeSecondPage(() -> group.failOver(second))));
            assertEquals(RingstreamException.Reason.CONFLICT, failure.reason(), failure::getMessage);
        }
    }

    @Test
    @Order(5)
    void doctorReportsDisagreeingAndUnreachableSentinels() {
        List<RedisServer> sentinels = group.getSentinels();
        RedisServer firstPrimary = group.getMaster(0).getPrimary();
        RedisServer secondPrimary = group.getMaster(1).getPrimary();
        sentinels.get(0).call("SENTINEL", "MONITOR", "split", "127.0.0.1", Integer.toString(firstPrimary.port()), "2");
        sentinels.get(1).call("SENTINEL", "MONITOR", "split", "127.0.0.1", Integer.toString(secondPrimary.port()), "2");
        sentinels.get(2).kill();

        diagnose(SENTINEL_CREDENTIALS, group.getUris()[0].replace("#m0", "#split"))
                .assertFinding(TOPOLOGY, WARNING, sentinels.get(1).address() + " reports " + secondPrimary.address())
                .assertFinding(
                        REACHABILITY,
                        WARNING,
                        "the Sentinel " + sentinels.get(2).address() + " refuses");
    }

    /** Uses a cluster name that no other test creates. */
    private static DoctorResult diagnose(Credentials sentinelCredentials, String addresses) {
        return new DoctorResult(Ringstream.builder()
                .cluster("absent")
                .redis(addresses)
                .sentinelCredentials(() -> sentinelCredentials)
                .diagnose());
    }

    private static CommandResult execute(Map<String, String> environment, String... args) {
        return CommandResult.executeWithEnvironment(environment, new byte[0], args);
    }
}
