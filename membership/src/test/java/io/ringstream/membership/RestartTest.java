package io.ringstream.membership;

import static io.ringstream.membership.AgentExtension.waitForMembership;
import static io.ringstream.membership.AgentExtension.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RestartTest {
    @RegisterExtension
    final AgentExtension agents = new AgentExtension();

    @Test
    void overlappingJoinsAndLeavesLeakNoMemberOrThread() {
        long threadsBefore = countGossipThreads();
        List<Agent> cluster = agents.startCluster(5, UnaryOperator.identity());
        for (int restart = 0; restart < 200; restart++) {
            Agent joiner = agents.startAndJoin(cluster.get(4));
            cluster.remove(0).close();
            cluster.add(joiner);
            waitUntil(() -> joiner.snapshot().members().size() > 1);
        }
        waitForMembership(cluster);
        cluster.remove(0).halt();
        waitForMembership(cluster);
        cluster.forEach(Agent::close);
        waitUntil(() -> countGossipThreads() <= threadsBefore);
    }

    @Test
    void closeReleasesPort() throws IOException {
        for (int i = 0; i < 300; i++) {
            Agent agent = agents.start(builder -> builder);
            InetSocketAddress address = agent.boundAddress();

            agent.close();

            try (var rebound = new ServerSocket(address.getPort(), 1, address.getAddress())) {
                assertEquals(address, rebound.getLocalSocketAddress());
            }
        }
    }

    @Test
    void restartOnSameAddressUsesNewIdAndIsNeverListedTwice() {
        List<Snapshot> snapshots = new CopyOnWriteArrayList<>();
        Agent observer = agents.start(builder -> builder.listener(change -> snapshots.add(change.snapshot())));
        Agent crashed = agents.startAndJoin(observer, builder -> builder.metadata(Map.of("run", "1")));
        waitForMembership(List.of(observer, crashed));
        InetSocketAddress address = crashed.boundAddress();
        crashed.halt();

        Agent restarted = agents.startAndJoin(observer, builder -> builder.bind(address));
        assertNotEquals(crashed.self().id(), restarted.self().id());
        waitForMembership(List.of(observer, restarted));
        restarted.setMetadata(Map.of("run", "2"));
        waitUntil(
                () -> snapshots.stream().anyMatch(snapshot -> snapshot.members().contains(restarted.self())));
        snapshots.forEach(snapshot -> assertEquals(
                snapshot.members().size(),
                snapshot.members().stream().map(Member::address).distinct().count()));
    }

    private static long countGossipThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("ringstream-gossip"))
                .count();
    }
}
