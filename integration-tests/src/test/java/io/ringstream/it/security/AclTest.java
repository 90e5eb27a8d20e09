package io.ringstream.it.security;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Credentials;
import io.ringstream.Group;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.StreamOptions;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.DocumentedAcl;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class AclTest extends ClusterTest {
    private static final Credentials CREDENTIALS = new Credentials("app", "secret");
    private static final String DATABASE = "/2";

    @Test
    void allFeaturesWorkWithoutAdminAndDangerousCommands() {
        exerciseAllFeatures("~* +@all -@admin -@dangerous +info");
    }

    @Test
    void documentedAclIsSufficientAndMinimal() throws IOException {
        String rules = DocumentedAcl.readRules();

        Set<String> unused = new TreeSet<>(findMatches("\\+(\\w+)", rules));
        unused.removeAll(exerciseAllFeatures(rules));

        assertEquals(Set.of(), unused);
    }

    @Test
    void missingPermissionIsNamed() throws IOException {
        addServer(DocumentedAcl.readRules() + " -info");

        assertFails(Reason.DENIED, this::connect, "'info'");
    }

    @Test
    void missingScriptPermissionIsReportedAsDenied() throws IOException {
        addServer(DocumentedAcl.readRules() + " -hset");

        assertFails(Reason.DENIED, this::connect, "permission");
    }

    /** Runs every client feature under {@code rules}, and returns the commands that the servers executed. */
    private Set<String> exerciseAllFeatures(String rules) {
        for (int i = 0; i < 3; i++) {
            addServer(rules);
        }
        Ringstream client = connect();
        RecordStream orders = client.stream(STREAM, StreamOptions.defaults().withPartitions(8));
        workload.consume(client, GROUP);
        workload.publishFrom(client).awaitProgress();
        workload.publish(client, 200, 8000);
        client.nodes().add(addServer(rules).address() + DATABASE);
        workload.awaitProgress();
        client.nodes().remove(cluster.getServer(0).address() + DATABASE);
        cluster.getServer(1).restartEmpty();
        workload.awaitProgress();
        awaitFullReplication(client, 3);
        workload.assertAllStoredAndDelivered();

        RecordStream plain = client.stream(
                "plain", StreamOptions.defaults().withPartitions(1).withFormat(StreamOptions.Format.PLAIN));
        Group failing = plain.group("failing").deadLetterAfter(1);
        failing.subscribe(record -> {
            throw new IllegalStateException("injected failure");
        });
        plain.add("key", Map.of("a", "b"));
        await("a dead letter").until(() -> failing.describe().lag() == 0 && failing.redrive() == 1);
        orders.group(GROUP).lagFrom(Start.at(Instant.now().minusSeconds(1)));
        orders.retain(Retention.keepAll().withUntilHandled(true));
        await("trimming")
                .until(() -> orders.length() == 0 && listExecutedCommands().contains("xtrim"));
        failing.delete();
        orders.delete();
        client.close();

        cluster.servers.forEach(server -> assertEquals("", server.call("ACL", "LOG")));
        return listExecutedCommands();
    }

    private Set<String> listExecutedCommands() {
        Set<String> commands = new TreeSet<>();
        cluster.servers.forEach(
                server -> commands.addAll(findMatches("cmdstat_(\\w+)", server.call("INFO", "commandstats"))));
        return commands;
    }

    private RedisServer addServer(String rules) {
        return cluster.addServer(("--requirepass admin --user app on >secret " + rules).split(" ", -1));
    }

    private Ringstream connect() {
        var builder = Ringstream.builder().credentials(() -> CREDENTIALS);
        cluster.servers.forEach(server -> builder.redis(server.address() + DATABASE));
        return cluster.connect("app", builder);
    }

    private static List<String> findMatches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
