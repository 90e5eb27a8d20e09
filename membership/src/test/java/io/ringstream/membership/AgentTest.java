package io.ringstream.membership;

import static io.ringstream.membership.AgentExtension.waitForHealth;
import static io.ringstream.membership.AgentExtension.waitForMembership;
import static io.ringstream.membership.AgentExtension.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AgentTest {
    @RegisterExtension
    final AgentExtension agents = new AgentExtension();

    @Test
    void agentsJoinThroughOneSeedAndDetectLeaveAndCrash() {
        List<Agent> cluster = agents.startCluster(5, builder -> builder);
        cluster.remove(0).close();
        waitForMembership(cluster);
        cluster.remove(0).halt();
        waitForMembership(cluster);
        cluster.forEach(agent -> assertEquals(0, agent.counters().malformed()));
    }

    @Test
    void discoveredAddressesAreJoined() {
        Agent a = agents.start();
        Agent b = agents.start();
        a.discovered(List.of(a.self().address(), b.self().address()));
        waitForMembership(List.of(a, b));
    }

    @Test
    void maximumSizeMetadataReachesEveryMember() {
        List<Agent> cluster = agents.startCluster(3, builder -> builder);
        cluster.get(1).setMetadata(Map.of("k", "v".repeat(64 * 1024 - 1)));
        Member expected = cluster.get(1).self();
        assertEquals(64 * 1024 - 1, expected.metadata().get("k").length());
        waitUntil(() ->
                cluster.stream().allMatch(agent -> agent.snapshot().members().contains(expected)));
    }

    @Test
    void highestAnnouncementVersionWinsAndReachesLateJoiner() {
        List<Agent> cluster = agents.startCluster(3, builder -> builder);
        Announcement highest = new Announcement(7, "seven");
        cluster.get(0).announce(highest);
        cluster.get(1).announce(new Announcement(3, "three"));
        cluster.add(agents.startAndJoin(cluster.get(2)));
        waitUntil(() -> cluster.stream()
                .allMatch(agent -> agent.snapshot().announcement().equals(highest)));
    }

    @Test
    void refusingEndpointGoesDownOnAllAgentsAndRecovers() {
        Map<String, Probe.Result> results = new ConcurrentHashMap<>();
        Probe probe =
                endpoint -> CompletableFuture.completedFuture(results.getOrDefault(endpoint, Probe.Result.REACHED));
        List<Agent> cluster = agents.startCluster(5, builder -> builder.probe(probe));
        cluster.forEach(agent -> agent.watch(List.of("x", "y", "z")));

        results.put("x", Probe.Result.REFUSED);
        waitForHealth(cluster, Map.of("x", Health.DOWN, "y", Health.UP, "z", Health.UP));
        results.clear();
        waitForHealth(cluster, Map.of("x", Health.UP, "y", Health.UP, "z", Health.UP));
    }

    @Test
    void throwingOrIncompleteProbeCountsAsNoResponse() {
        AtomicBoolean broken = new AtomicBoolean();
        Set<String> reached = ConcurrentHashMap.newKeySet();
        Agent agent = agents.start(builder -> builder.probe(endpoint -> {
            if (broken.get() && endpoint.equals("throws")) {
                throw new IllegalStateException("a bug in the probe");
            }
            if (broken.get() && endpoint.equals("hangs")) {
                return new CompletableFuture<>();
            }
            reached.add(endpoint);
            return CompletableFuture.completedFuture(Probe.Result.REACHED);
        }));
        agent.watch(List.of("throws", "hangs", "x", "y", "z"));
        waitUntil(() -> reached.size() == 5);
        broken.set(true);
        waitForHealth(
                List.of(agent),
                Map.of("throws", Health.DOWN, "hangs", Health.DOWN, "x", Health.UP, "y", Health.UP, "z", Health.UP));
    }

    @Test
    void snapshotReflectsOwnUpdatesImmediately() {
        Agent agent = agents.start(builder -> builder.probe(endpoint -> new CompletableFuture<>()));
        for (int i = 1; i <= 500; i++) {
            agent.setMetadata(Map.of("i", "" + i));
            agent.announce(new Announcement(i, "v"));
            agent.adopt("x", Health.DOWN);
            Snapshot snapshot = agent.snapshot();
            assertEquals(Map.of("i", "" + i), snapshot.members().get(0).metadata());
            assertEquals(i, snapshot.announcement().version());
            assertEquals(Map.of("x", Health.DOWN), snapshot.endpoints());
            agent.adopt("x", Health.UP);
            assertNotEquals(Health.DOWN, agent.snapshot().endpoints().get("x"));
        }
    }

    @Test
    void closedAgentIgnoresCalls() {
        List<Agent> cluster = agents.startCluster(2, builder -> builder);
        Agent closed = cluster.remove(0);
        closed.close();
        closed.announce(new Announcement(1, "late"));
        closed.discovered(List.of(cluster.get(0).self().address()));
        closed.close();
        waitForMembership(cluster);
        assertEquals(Announcement.NONE, cluster.get(0).snapshot().announcement());
    }
}
