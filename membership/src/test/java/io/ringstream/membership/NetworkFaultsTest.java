package io.ringstream.membership;

import static io.ringstream.membership.AgentExtension.await;
import static io.ringstream.membership.AgentExtension.waitForHealth;
import static io.ringstream.membership.AgentExtension.waitForMembership;
import static io.ringstream.membership.AgentExtension.waitUntil;
import static io.ringstream.membership.Health.DOWN;
import static io.ringstream.membership.Health.SUSPECT;
import static io.ringstream.membership.Health.UP;
import static io.ringstream.testkit.FaultNetwork.ANYONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.testkit.FaultNetwork;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests real agents and endpoints on a {@link FaultNetwork}, in which each agent's name is its member id. */
class NetworkFaultsTest {
    @RegisterExtension
    final FaultNetwork network = new FaultNetwork(1);

    @RegisterExtension
    final AgentExtension agents = new AgentExtension();

    private final Map<String, StubEndpoint> endpoints =
            Map.of("x", new StubEndpoint(), "y", new StubEndpoint(), "z", new StubEndpoint());
    private final ExecutorService probeExecutor = Executors.newCachedThreadPool();
    private final Set<String> endpointsDeclaredDown = ConcurrentHashMap.newKeySet();
    /** Contains "a removed b" for each member b that an agent a has removed. */
    private final Set<String> removals = ConcurrentHashMap.newKeySet();

    @AfterEach
    void stopEndpoints() throws IOException {
        probeExecutor.shutdownNow();
        for (StubEndpoint endpoint : endpoints.values()) {
            endpoint.close();
        }
    }

    @Test
    void partitionHealsAfterMutualRemovalAndSeedShutdown() {
        List<Agent> cluster = startCluster("seed", "a", "b", "c", "d");
        List.of("a", "b").forEach(one -> List.of("seed", "c", "d").forEach(other -> network.cut(one, other)));
        cluster.remove(0).close();
        waitForMembership(cluster.subList(0, 2));
        waitForMembership(cluster.subList(2, 4));
        List.of("a", "b").forEach(one -> network.reset(one, ANYONE));
        Announcement announcement = new Announcement(1, "made during the partition");
        cluster.get(0).announce(announcement);
        cluster.get(0).setMetadata(Map.of("changed", "during the partition"));

        network.heal();
        waitForMembership(cluster);
        waitUntil(() -> cluster.get(3).snapshot().announcement().equals(announcement)
                && cluster.get(3).snapshot().members().contains(cluster.get(0).self()));
    }

    @Test
    void agentWithInboundPacketLossCausesNoOtherRemovals() {
        List<Agent> cluster = watchEndpoints(startCluster("isolated", "a", "b", "c"));
        network.cutOneWay(ANYONE, "isolated");
        waitForMembership(cluster.subList(0, 1));
        waitForMembership(cluster.subList(1, 4));
        waitForHealth(cluster.subList(0, 1), Map.of("x", SUSPECT, "y", SUSPECT, "z", SUSPECT));

        network.heal();
        waitForMembership(cluster);
        waitForHealth(cluster, Map.of("x", UP, "y", UP, "z", UP));
        assertEquals(Set.of(), endpointsDeclaredDown);
        assertTrue(removals.stream().allMatch(removal -> removal.contains("isolated")), removals::toString);
    }

    @Test
    void indirectProbesPreventFalsePositivesOnFailedLinks() {
        List<Agent> cluster = watchEndpoints(startCluster("a", "b", "c"));
        network.cut("a", "b");
        network.cut("a", "x");
        cluster.get(0).setMetadata(Map.of("route", "indirect"));
        waitUntil(() ->
                cluster.get(1).snapshot().members().contains(cluster.get(0).self()));
        waitForHealth(cluster.subList(0, 1), Map.of("x", SUSPECT, "y", UP, "z", UP));
        await().during(Duration.ofSeconds(2)).until(() -> true);
        assertEquals(Set.of(), endpointsDeclaredDown);
        assertEquals(Set.of(), removals);

        network.isolate("x");
        waitForHealth(cluster, Map.of("x", DOWN, "y", UP, "z", UP));
    }

    @Test
    void agentsDetectDeadEndpointWithoutGossip() throws IOException {
        List<Agent> cluster = watchEndpoints(startCluster("a", "b"));
        network.cut("a", "b");
        endpoints.get("x").close();
        waitForHealth(cluster, Map.of("x", DOWN, "y", UP, "z", UP));
        assertEquals(Set.of("x"), endpointsDeclaredDown);
    }

    @Test
    void packetLossAndDelayCauseNoFalseDown() {
        List<Agent> cluster = watchEndpoints(startCluster("a", "b", "c"));
        network.loss(ANYONE, ANYONE, 0.05);
        network.delay(ANYONE, ANYONE, Duration.ofMillis(5));
        await().during(Duration.ofSeconds(3)).until(() -> {
            cluster.forEach(agent -> endpoints.keySet().forEach(agent::suspect));
            return true;
        });
        assertEquals(Set.of(), endpointsDeclaredDown);
    }

    private List<Agent> startCluster(String... names) {
        endpoints.forEach((name, endpoint) -> network.name(name, endpoint.getAddress()));
        List<Agent> cluster = new ArrayList<>();
        for (String name : names) {
            UnaryOperator<InetSocketAddress> router = network.router(name);
            Agent agent = agents.start(builder -> builder.id(name)
                    .router(router)
                    .probe(endpoint -> CompletableFuture.supplyAsync(
                            () -> StubEndpoint.probe(
                                    () -> router.apply(endpoints.get(endpoint).getAddress())),
                            probeExecutor))
                    .listener(change -> recordChange(name, change)));
            network.name(name, agent.boundAddress());
            cluster.add(agent);
        }
        cluster.forEach(agent -> agent.discovered(List.of(cluster.get(0).self().address())));
        waitForMembership(cluster);
        return cluster;
    }

    private List<Agent> watchEndpoints(List<Agent> cluster) {
        cluster.forEach(agent -> agent.watch(endpoints.keySet()));
        return cluster;
    }

    private void recordChange(String observer, Change change) {
        change.left().forEach(member -> removals.add(observer + " removed " + member.id()));
        change.endpoints().forEach((endpoint, health) -> {
            if (health == DOWN) {
                endpointsDeclaredDown.add(endpoint);
            }
        });
    }
}
