package io.ringstream.membership;

import static io.ringstream.membership.Simulation.assertWithin;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Tests the convergence of the member list, the metadata and the announcement. */
class MemberSimulationTest {
    @SeededTest
    void concurrentJoinsConvergeBeforePeriodicSync(Simulation simulation) {
        SimulatedAgent seed = simulation.startAgent();
        List<SimulatedAgent> cluster = new ArrayList<>(List.of(seed));
        Stream.generate(() -> simulation.startAgent(seed)).limit(4).forEach(cluster::add);
        assertWithin(200, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void leaveIsDetectedImmediatelyAndCrashWithinTwoSeconds(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(6);
        cluster.remove(0).close();
        assertWithin(10, simulation.runUntilMembership(cluster));
        cluster.remove(0).halt();
        assertWithin(2000, simulation.runUntilMembership(cluster));
        cluster.forEach(agent -> assertEquals(1, agent.evictionCount));
    }

    @SeededTest
    void suspectedMemberRefutesAndIsNotRemoved(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        for (int iteration = 0; iteration < 10; iteration++) {
            cluster.get(0).pause(700);
            simulation.runFor(3000);
        }
        cluster.forEach(agent -> assertEquals(0, agent.evictionCount));
    }

    @SeededTest
    void lateAcksInLargeClusterAddNoTrafficAndCrashIsDetected(Simulation simulation) {
        simulation.endpoints = List.of();
        List<SimulatedAgent> cluster = simulation.startCluster(30);
        cluster.forEach(agent -> agent.sentFrameCount = 0);
        simulation.latencyMillis = 250;
        simulation.runFor(5000);
        cluster.forEach(agent -> assertTrue(agent.sentFrameCount <= 14, agent.sentFrameCount + " frames"));
        cluster.remove(0).halt();
        assertWithin(10_000, simulation.runUntilMembership(cluster));
        cluster.forEach(agent -> assertEquals(1, agent.evictionCount));
    }

    @SeededTest
    void idleAgentTicksOncePerHeartbeat(Simulation simulation) {
        SimulatedAgent agent = simulation.startCluster(5).get(0);
        agent.sentFrameCount = 0;
        agent.tickCount = 0;
        agent.pingCount = 0;
        simulation.runFor(60_000);
        assertEquals(80, agent.tickCount, 1);
        assertEquals(80, agent.sentFrameCount, 1);
        assertEquals(12, agent.pingCount, 1);
    }

    @SeededTest
    void closedConnectionShortensCrashDetection(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        cluster.remove(0).kill();
        assertWithin(1150, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void slowStartingMemberIsNotRemoved(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(4);
        SimulatedAgent newMember = startJoiningAgent(simulation, cluster.getFirst());
        newMember.pause(3000);
        simulation.runFor(6000);
        cluster.add(newMember);
        assertEquals(0, simulation.runUntilMembership(cluster));
        cluster.forEach(agent -> assertEquals(0, agent.evictionCount));
    }

    @SeededTest
    void memberThatCrashesWhileJoiningIsRemoved(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(4);
        startJoiningAgent(simulation, cluster.getFirst()).kill();
        simulation.runFor(20);
        assertEquals(5, cluster.getLast().getMemberIds().size());
        assertWithin(2000, simulation.runUntilMembership(cluster));
        startJoiningAgent(simulation, cluster.getFirst()).halt();
        simulation.runFor(20);
        assertWithin(6500, simulation.runUntilMembership(cluster));
    }

    @Test
    void massJoinRetainsSlowMembersAndRemovesKilledMember() {
        Simulation simulation = new Simulation(1);
        simulation.endpoints = List.of();
        List<SimulatedAgent> cluster = simulation.startCluster(60);
        cluster.subList(0, 15).forEach(agent -> agent.pause(5000));
        simulation.runFor(8000);
        cluster.forEach(agent -> assertEquals(0, agent.evictionCount));

        cluster.removeLast().kill();
        assertWithin(4000, simulation.runUntilMembership(cluster));

        simulation.runFor(30_000);
        cluster.removeLast().halt();
        assertWithin(4000, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void simultaneousCrashesOfAdjacentMembersAreDetected(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(8);
        cluster.sort(Comparator.comparing(SimulatedAgent::getId));
        cluster.subList(0, 5).forEach(SimulatedAgent::halt);
        assertWithin(4500, simulation.runUntilMembership(cluster.subList(5, 8)));
    }

    @SeededTest
    void joiningMemberReceivesConcurrentLeaveImmediately(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        cluster.add(simulation.startAgent(cluster.get(1)));
        simulation.runFor(simulation.random.nextInt(6));
        cluster.remove(0).close();
        simulation.runFor(15);
        assertEquals(0, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void metadataPropagatesWithin200Millis(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(8);
        assertWithin(200, spreadMetadata(simulation, cluster));
    }

    @SeededTest
    void failedLinkRemovesNoMemberAndMetadataBypassesIt(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        simulation.partition(cluster.subList(0, 1), cluster.subList(1, 2));
        simulation.runFor(10_000);
        assertWithin(1000, spreadMetadata(simulation, cluster));
        cluster.forEach(agent -> assertEquals(0, agent.evictionCount));
    }

    @Test
    void announcementReachesHundredAgentsInFewHopsDespiteCrashes() {
        Simulation simulation = new Simulation(1);
        List<SimulatedAgent> cluster = simulation.startCluster(100);
        Stream.generate(() -> cluster.remove(1)).limit(10).forEach(SimulatedAgent::halt);
        Announcement announcement = new Announcement(1, "view");
        cluster.get(0).applyUpdate(pendingUpdates -> pendingUpdates.announce(announcement));
        assertWithin(
                20,
                simulation.runUntil(() -> cluster.stream()
                        .allMatch(agent -> agent.getSnapshot().announcement().equals(announcement))));
    }

    @SeededTest
    void longPartitionHealsWithoutSeed(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        cluster.remove(0).close();
        simulation.partition(cluster.subList(0, 2), cluster.subList(2, 4));
        simulation.runFor(400_000);
        assertEquals(0, simulation.runUntilMembership(cluster.subList(0, 2)));
        simulation.heal();
        assertWithin(3000, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void overlappingRestartsDoNotGrowTableOrSlowDetection(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        for (int restart = 0; restart < 200; restart++) {
            SimulatedAgent replaced = cluster.remove(0);
            boolean sameAddress = simulation.random.nextBoolean();
            if (!sameAddress) {
                cluster.add(simulation.startAgent(cluster.get(0)));
                simulation.runFor(simulation.random.nextInt(8));
            }
            // These agents have just joined, so the first-response timeout applies to an unresponsive one.
            if (simulation.random.nextInt(4) != 0) {
                replaced.close();
            } else if (restart < 150) {
                replaced.halt();
            } else {
                replaced.kill();
            }
            if (sameAddress) {
                cluster.add(simulation.startAgentAt(replaced.getAddress(), cluster.get(0)));
            }
            simulation.runFor(20 + simulation.random.nextInt(200));
        }
        assertWithin(3000, simulation.runUntilMembership(cluster));
        simulation.runFor(35_000);
        cluster.forEach(agent -> assertEquals(5, agent.protocol.getTableRowCount()));
        cluster.remove(0).halt();
        assertWithin(2000, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void stateConvergesAfterRandomFaults(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(6);
        for (int step = 1; step <= 80; step++) {
            SimulatedAgent first = cluster.get(simulation.random.nextInt(cluster.size()));
            SimulatedAgent second = cluster.get(simulation.random.nextInt(cluster.size()));
            String endpoint = simulation.endpoints.get(simulation.random.nextInt(3));
            long version = step;
            switch (simulation.random.nextInt(9)) {
                case 0 -> simulation.blockOneWay(first.getAddress(), second.getAddress());
                case 1 -> simulation.partition(List.of(first), cluster);
                case 2 -> first.pause(simulation.random.nextInt(5000));
                case 3 -> first.applyUpdate(pendingUpdates -> pendingUpdates.setMetadata(Map.of("step", "" + version)));
                case 4 ->
                    first.applyUpdate(
                            pendingUpdates -> pendingUpdates.announce(new Announcement(version, "" + version)));
                case 5 -> simulation.unresponsiveUntil.put(endpoint, simulation.now + simulation.random.nextInt(4000));
                case 6 -> simulation.blockBothWays(first.getAddress(), endpoint);
                case 7 ->
                    first.applyUpdate(pendingUpdates ->
                            pendingUpdates.adoptHealth(endpoint, version % 2 == 0 ? Health.UP : Health.DOWN));
                default -> simulation.heal();
            }
            simulation.runFor(simulation.random.nextInt(1500));
        }
        simulation.heal();
        simulation.runFor(70_000);
        assertEquals(0, simulation.runUntilMembership(cluster));
        cluster.forEach(agent -> assertEquals(cluster.get(0).getSnapshot(), agent.getSnapshot()));
        assertEquals(
                Map.of("x", Health.UP, "y", Health.UP, "z", Health.UP),
                cluster.get(0).getSnapshot().endpoints());
    }

    /** Returns an agent that has synced with {@code seed} and has not acknowledged a ping yet. */
    private static SimulatedAgent startJoiningAgent(Simulation simulation, SimulatedAgent seed) {
        SimulatedAgent newMember = simulation.startAgent(seed);
        for (int millis = 0; millis < 50 && newMember.getMemberIds().size() == 1; millis++) {
            simulation.runFor(1);
        }
        assertTrue(newMember.getMemberIds().contains(seed.getId()));
        return newMember;
    }

    private static long spreadMetadata(Simulation simulation, List<SimulatedAgent> cluster) {
        Member changed = new Member(cluster.get(0).getId(), cluster.get(0).getAddress(), Map.of("role", "reader"));
        cluster.get(0).applyUpdate(pendingUpdates -> pendingUpdates.setMetadata(changed.metadata()));
        return simulation.runUntil(() ->
                cluster.stream().allMatch(agent -> agent.getSnapshot().members().contains(changed)));
    }
}
