package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.List;
import java.util.Set;

/** Injects faults that must not cause a healthy endpoint to be declared down, even with continuous suspect reports. */
class FalsePositiveSimulationTest {
    @SeededTest
    void toleratesHalfSecondEndpointPauses(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1 + simulation.random.nextInt(5));
        for (int iteration = 0; iteration < 20; iteration++) {
            simulation.unresponsiveUntil.put("x", simulation.now + 500);
            assertNoEndpointDown(simulation, cluster, 600 + simulation.random.nextInt(1000));
        }
    }

    @SeededTest
    void toleratesFiveSecondAgentPauses(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1 + simulation.random.nextInt(5));
        for (int iteration = 0; iteration < 5; iteration++) {
            cluster.get(0).suspect("x");
            cluster.get(0).pause(5000);
            // After the pause, the agent's timers fire before it reads the pending responses.
            simulation.unresponsiveUntil.put("x", cluster.size() == 1 ? simulation.now + 5100 : 0);
            assertNoEndpointDown(simulation, cluster, 7000 + simulation.random.nextInt(1000));
            simulation.runUntilMembership(cluster);
        }
        assertEquals(0, cluster.get(0).evictionCount);
    }

    @SeededTest
    void toleratesFivePercentPacketLoss(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(3 + simulation.random.nextInt(3));
        simulation.lossProbability = 0.05;
        assertNoEndpointDown(simulation, cluster, 120_000);
    }

    @SeededTest
    void toleratesRepeatedHostWidePauses(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1 + simulation.random.nextInt(5));
        for (int iteration = 0; iteration < 60; iteration++) {
            int pauseMillis = simulation.random.nextInt(2000);
            cluster.forEach(agent -> agent.pause(pauseMillis + simulation.random.nextInt(100)));
            simulation.unresponsiveUntil.put("x", simulation.now + pauseMillis + simulation.random.nextInt(500));
            assertNoEndpointDown(simulation, cluster, pauseMillis + 600);
        }
    }

    @SeededTest
    void endpointIsNotDownWhileOneAgentReachesIt(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(2 + simulation.random.nextInt(4));
        cluster.subList(1, cluster.size()).forEach(agent -> simulation.blockBothWays(agent.getAddress(), "x"));
        assertNoEndpointDown(simulation, cluster, 20_000);
        assertEquals(Health.SUSPECT, cluster.get(1).getHealth("x"));

        simulation.blockBothWays(cluster.get(0).getAddress(), "x");
        Simulation.assertWithin(1900, simulation.runUntilHealth(cluster, "x", Health.DOWN));
    }

    @SeededTest
    void toleratesFirewallThatRefusesAllButOneAgent(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(2 + simulation.random.nextInt(14));
        cluster.subList(1, cluster.size())
                .forEach(agent -> simulation.probeResults.put(agent.getAddress() + "/x", Probe.Result.REFUSED));
        assertNoEndpointDown(simulation, cluster, 20_000);
    }

    @SeededTest
    void endpointIsNotDownWhileOneOfTwentyAgentsReachesIt(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(20);
        cluster.subList(1, cluster.size()).forEach(agent -> simulation.blockBothWays(agent.getAddress(), "x"));
        assertNoEndpointDown(simulation, cluster, 6000);
    }

    @SeededTest
    void toleratesInboundPacketLossAtOneAgent(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        String isolatedAddress = cluster.get(0).getAddress();
        cluster.forEach(agent -> simulation.blockOneWay(agent.getAddress(), isolatedAddress));
        simulation.endpoints.forEach(endpoint -> simulation.blockOneWay(endpoint, isolatedAddress));
        assertNoEndpointDown(simulation, cluster, 20_000);
        List<SimulatedAgent> others = cluster.subList(1, 5);
        assertEquals(0, simulation.runUntilMembership(others));
        others.forEach(agent -> assertEquals(1, agent.evictionCount));

        simulation.heal();
        assertNoEndpointDown(simulation, cluster, 3000);
        assertEquals(0, simulation.runUntilMembership(cluster));
    }

    @SeededTest
    void toleratesStaggeredConnectionRecoveryAtSingleAgent(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1);
        simulation.unresponsiveUntil.put("y", simulation.now + 3000);
        simulation.unresponsiveUntil.put("z", simulation.now + 3200);
        simulation.unresponsiveUntil.put("x", simulation.now + 5500);
        assertNoEndpointDown(simulation, cluster, 10_000);
    }

    @SeededTest
    void toleratesSlowFirstConnection(Simulation simulation) {
        simulation.unresponsiveUntil.put("x", 3000L);
        assertNoEndpointDown(simulation, List.of(simulation.startAgent()), 10_000);
    }

    @SeededTest
    void falseDownFromPartitionedAgentIsRefuted(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        List<SimulatedAgent> others = cluster.subList(1, 5);
        simulation.partition(cluster.subList(0, 1), others);
        simulation.probeResults.put(cluster.get(0).getAddress() + "/x", Probe.Result.REFUSED);
        simulation.runUntilHealth(cluster.subList(0, 1), "x", Health.DOWN);
        simulation.runFor(5000);
        simulation.heal();
        simulation.runUntil(() -> {
            others.forEach(agent -> assertNotEquals(Health.DOWN, agent.getHealth("x")));
            return cluster.get(0).getHealth("x") != Health.DOWN;
        });
        simulation.endpointsDeclaredDown.clear();
        assertNoEndpointDown(simulation, cluster, 10_000);
    }

    private static void assertNoEndpointDown(Simulation simulation, List<SimulatedAgent> cluster, long millis) {
        for (long end = simulation.now + millis; simulation.now < end; ) {
            cluster.forEach(agent -> agent.suspect("x"));
            simulation.runFor(Math.min(100, end - simulation.now));
        }
        assertEquals(Set.of(), simulation.endpointsDeclaredDown);
    }
}
