package io.ringstream.it.processes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * An earlier build creates a cluster, and this one replaces its instances one at a time, under load and through node failures.
 * {@code scripts/check-upgrade} builds that commit and names its jar.
 */
@Isolated("a consumer that is starved of CPU loses its leases")
@EnabledIfSystemProperty(named = "upgrade.releasedJar", matches = ".+")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class RollingUpgradeTest {
    private static final String RELEASED_JAR = System.getProperty("upgrade.releasedJar");
    private static final String GROUP = "billing";
    private static final String CONSUME = "consume " + GROUP;
    private static final List<String> WORKLOADS = List.of("produce 1000 1", CONSUME, "produce 1000 2", CONSUME);
    private static final int RECORDS_PER_PHASE = 4000;

    @RegisterExtension
    final RedisServers servers = RedisServers.start(3);

    private FaultRun faultRun;

    @Test
    void everyRecordIsDeliveredOnceInOrderAcrossTheUpgrade() throws IOException {
        FaultRun.run("The rolling upgrade", started -> {
            faultRun = started;
            List<ApplicationProcess> instances = new ArrayList<>();
            for (String workload : WORKLOADS) {
                ApplicationProcess released = startInstance(true);
                released.request("create 16 " + GROUP);
                released.request(workload);
                instances.add(released);
            }
            ApplicationProcess observer =
                    faultRun.start("observer", Application.Mode.OBSERVER, listAddresses(), List.of());

            for (int index = 0; index < instances.size(); index++) {
                assertUpgradeIsRejected();
                ApplicationProcess replacement = startInstance(false);
                replacement.request(WORKLOADS.get(index));
                instances.set(index, replacement).process().close();
                waitForRecords();
                restartNode(servers.get(index % 3), observer);
            }
            try (Ringstream operator = connect()) {
                assertEquals(1, operator.nodes().fetchFormatVersion());
                operator.nodes().upgradeFormat();
                assertEquals(2, operator.nodes().fetchFormatVersion());
            }
            waitForRecords();
            restartNode(servers.get(1), observer);
            assertReleasedBuildIsRejected();

            instances.get(0).process().close();
            instances.get(2).process().close();
            faultRun.verify(observer, GROUP);
            assertEquals(0, faultRun.check.ledger().report(GROUP).duplicated());
        });
    }

    private ApplicationProcess startInstance(boolean isReleased) {
        return faultRun.start(
                isReleased ? "released" : "current",
                Application.Mode.DIRECT,
                listAddresses(),
                List.of(),
                classPath -> isReleased ? RELEASED_JAR + File.pathSeparator + classPath : classPath);
    }

    private void assertUpgradeIsRejected() {
        try (Ringstream operator = connect()) {
            var failure = assertThrows(RingstreamException.class, operator.nodes()::upgradeFormat);
            assertTrue(failure.getMessage().contains("runs an older release"), failure::getMessage);
        }
    }

    private void assertReleasedBuildIsRejected() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process status = new ProcessBuilder(java, "-jar", RELEASED_JAR, "status", "--redis", listAddresses())
                .redirectErrorStream(true)
                .start();
        String output = new String(status.getInputStream().readAllBytes(), UTF_8);
        assertEquals(1, status.onExit().join().exitValue(), output);
        assertTrue(output.contains("stored in format 2"), output);
    }

    private void restartNode(RedisServer node, ApplicationProcess observer) {
        faultRun.awaitFullReplication(observer);
        faultRun.log("restarts empty: " + node);
        node.restartEmpty();
        waitForRecords();
        faultRun.awaitFullReplication(observer);
    }

    private void waitForRecords() {
        long expected = faultRun.check.ledger().acknowledged() + RECORDS_PER_PHASE;
        faultRun.waitUntil("more records", () -> faultRun.check.ledger().acknowledged(), count -> count >= expected);
    }

    private Ringstream connect() {
        return Ringstream.builder().redis(listAddresses()).createCluster(false).connect();
    }

    private String listAddresses() {
        return servers.stream().map(RedisServer::address).collect(Collectors.joining(","));
    }
}
