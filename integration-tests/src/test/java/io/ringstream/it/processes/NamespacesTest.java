package io.ringstream.it.processes;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.it.processes.NetworkNamespaces.Host;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.parallel.Isolated;

/** Runs servers and JVMs in separate network namespaces, where the kernel drops packets. */
@EnabledIfSystemProperty(
        named = "faults.namespaces",
        matches = "true",
        disabledReason = "it needs Linux, nftables and iproute2: run scripts/fault-run namespaces")
@Isolated("a consumer that is starved of CPU loses its leases")
@Timeout(value = 7, unit = TimeUnit.DAYS) // The duration is configurable, and each wait has its own timeout.
class NamespacesTest {
    private static final String GROUP = "billing";
    private static final int NODE_COUNT = 3;
    private static final int RECORDS_PER_SECOND = 200;
    private static final int LOSS_PERCENT = 5;
    private static final long LOSS_MILLIS = 1000 * Long.getLong("faults.seconds", 30);
    /** Several times the failure detection timeout. */
    private static final long PARTITION_MILLIS = 5000;

    private final List<Host> agentHosts = new ArrayList<>();
    private final List<ApplicationProcess> agents = new ArrayList<>();
    private FaultRun faultRun;
    private NetworkNamespaces hosts;
    private List<Host> nodes;
    private ApplicationProcess observer;
    private ApplicationProcess producer;

    @Test
    void singleAgentEvictsPartitionedNodeButNotUnderPacketLoss() throws IOException {
        runScenario("A single agent", 1, () -> {
            assertNoEvictionUnderPacketLoss();
            assertEvictionAndRejoin("a node's inbound packets are dropped", nodes.get(0), Host::dropAll);
        });
    }

    @Test
    void threeAgentsEvictNoNodeUnderPacketLoss() throws IOException {
        runScenario("Three agents under loss", 3, this::assertNoEvictionUnderPacketLoss);
    }

    @Test
    void nodeIsEvictedWhenPartitionedInEitherDirection() throws IOException {
        runScenario("Node partitions", 3, () -> {
            assertEvictionAndRejoin("a node's inbound packets are dropped", nodes.get(0), Host::dropAll);
            assertEvictionAndRejoin("a node's outbound packets are dropped", nodes.get(1), this::dropOutboundPackets);
            assertEvictionAndRejoin("a node is partitioned in both directions", nodes.get(2), node -> {
                node.dropAll();
                dropOutboundPackets(node);
            });
        });
    }

    @Test
    void partitionedAgentsEvictNoNodeAndMerge() throws IOException {
        runScenario("Agent partitions", 3, () -> {
            assertNoEviction("packets from one node to the producer are dropped", () -> {
                agentHosts.get(0).dropFrom(nodes.get(0));
                Fault.sleepMillis(PARTITION_MILLIS);
            });
            assertNoEviction("packets between agents are dropped", () -> {
                agentHosts.forEach(host -> agentHosts.forEach(other -> {
                    if (!other.equals(host)) {
                        host.dropFrom(other);
                    }
                }));
                awaitAgentCount(1);
                awaitProgress();
            });
            ApplicationProcess isolated = agents.get(2);
            faultRun.history.disturbed(isolated.name());
            assertNoEviction("an agent's inbound packets are dropped", () -> {
                agentHosts.get(2).dropAll();
                Fault.sleepMillis(PARTITION_MILLIS);
                awaitProgress();
            });
        });
    }

    private void runScenario(String title, int agentCount, Runnable faults) throws IOException {
        FaultRun.run(title, started -> {
            faultRun = started;
            try (NetworkNamespaces namespaces = new NetworkNamespaces(faultRun.directory)) {
                hosts = namespaces;
                startCluster(agentCount);
                faults.run();
                producer.request("stop-producing");
                faultRun.waitUntil(
                        "every publish to complete",
                        () -> faultRun.check.ledger().pending(),
                        pending -> pending == 0);
                faultRun.verify(observer, GROUP);
            }
        });
    }

    private void startCluster(int agentCount) {
        nodes = Stream.generate(hosts::addHost).limit(NODE_COUNT).toList();
        String addresses = nodes.stream().map(hosts::startServer).collect(Collectors.joining(","));
        for (int i = 0; i < agentCount; i++) {
            Host host = hosts.addHost();
            ApplicationProcess agent =
                    faultRun.start("agent", Application.Mode.DIRECT, addresses, host.getCommandPrefix());
            assertTrue(agent.gossipAddress().startsWith(host.address() + ":"), agent.gossipAddress());
            agentHosts.add(host);
            agents.add(agent);
        }
        observer = faultRun.start(
                "observer",
                Application.Mode.OBSERVER,
                addresses,
                hosts.addHost().getCommandPrefix());
        awaitAgentCount(agentCount);
        producer = agents.get(0);
        producer.request("create 64 " + GROUP);
        producer.request("produce " + RECORDS_PER_SECOND + " 1");
        agents.forEach(agent -> agent.request("consume " + GROUP));
        faultRun.awaitFullReplication(observer);
        awaitProgress();
    }

    private void assertNoEvictionUnderPacketLoss() {
        // Retransmissions can delay a renewal for longer than the lease duration.
        agents.forEach(agent -> faultRun.history.disturbed(agent.name()));
        assertNoEviction("every host loses " + LOSS_PERCENT + "% of its packets", () -> {
            hosts.getHosts().forEach(host -> host.dropPercent(LOSS_PERCENT));
            Fault.sleepMillis(LOSS_MILLIS);
            long droppedCount = hosts.getHosts().stream()
                    .mapToLong(Host::countDroppedPackets)
                    .sum();
            faultRun.log("  " + droppedCount + " packets were dropped");
            assertTrue(droppedCount > 0);
        });
        agents.forEach(agent -> faultRun.history.recovered(agent.name()));
    }

    private void assertNoEviction(String description, Runnable fault) {
        faultRun.log(description);
        long epoch = observer.requestNumber("epoch");
        fault.run();
        hosts.heal();
        awaitAgentCount(agents.size());
        awaitProgress();
        assertEquals(epoch, observer.requestNumber("epoch"), "the epoch after " + description);
    }

    private void assertEvictionAndRejoin(String description, Host node, Consumer<Host> fault) {
        faultRun.log(description);
        long epoch = observer.requestNumber("epoch");
        fault.accept(node);
        faultRun.waitUntil("a new view", () -> observer.requestNumber("epoch"), actual -> actual > epoch);
        awaitProgress();
        hosts.heal();
        faultRun.awaitFullReplication(observer);
    }

    private void dropOutboundPackets(Host sender) {
        hosts.getHosts().forEach(host -> host.dropFrom(sender));
    }

    private void awaitAgentCount(int count) {
        agents.forEach(agent -> faultRun.waitUntil(
                agent.name() + " to have an agent count of " + count,
                () -> agent.requestNumber("agents"),
                actual -> actual == count));
    }

    /** A stalled partition soon keeps more than 100 ms worth of records undelivered, so the second wait times out. */
    private void awaitProgress() {
        long expectedCount = faultRun.check.ledger().acknowledged() + 2 * RECORDS_PER_SECOND;
        faultRun.waitUntil(
                "more records", () -> faultRun.check.ledger().acknowledged(), count -> count >= expectedCount);
        faultRun.waitUntil(
                "few in-flight records",
                () -> faultRun.check.ledger().pending()
                        + faultRun.check.ledger().missing(GROUP),
                count -> count < RECORDS_PER_SECOND / 10);
    }
}
