package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.fail;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** A deterministic clock, network and set of endpoints for the real {@link MembershipProtocol}. */
final class Simulation {
    private record Event(long dueAt, long sequence, Runnable action) {}

    private record Path(String from, String to) {}

    private static final long TIMEOUT_MILLIS = 120_000;

    final Random random;
    final Map<String, SimulatedAgent> agentsByAddress = new LinkedHashMap<>();
    /**
     * The probe result of each endpoint; the default is {@code REACHED}. A key {@code address/endpoint} applies to one
     * agent.
     */
    final Map<String, Probe.Result> probeResults = new HashMap<>();
    /** The time before which each endpoint does not respond. */
    final Map<String, Long> unresponsiveUntil = new HashMap<>();
    /** Every endpoint that any agent has declared down at any time. */
    final Set<String> endpointsDeclaredDown = new HashSet<>();

    final Map<String, Integer> probeCounts = new HashMap<>();
    Preset preset = Preset.LAN;
    List<String> endpoints = List.of("x", "y", "z");
    int latencyMillis = 1;
    double lossProbability;
    long now;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::dueAt).thenComparingLong(Event::sequence));
    private final Set<Path> blockedPaths = new HashSet<>();
    private final Map<Path, Long> lastArrivalAt = new HashMap<>();
    private long eventCount;
    private int agentCount;

    Simulation(long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    /**
     * Starts {@code size} agents from one seed, and runs them past the first-response timeout to a random timer phase.
     */
    List<SimulatedAgent> startCluster(int size) {
        List<SimulatedAgent> agents = new ArrayList<>(List.of(startAgent()));
        while (agents.size() < size) {
            runFor(random.nextInt(30));
            agents.add(startAgent(agents.get(0)));
        }
        runUntilMembership(agents);
        runFor(preset.createTimeouts().firstResponseTimeoutMillis() + random.nextInt(1000));
        return agents;
    }

    SimulatedAgent startAgent(SimulatedAgent... seeds) {
        return startAgentAt("agent-" + agentCount++ + ":7946", seeds);
    }

    SimulatedAgent startAgentAt(String address, SimulatedAgent... seeds) {
        SimulatedAgent agent = new SimulatedAgent(this, Long.toHexString(random.nextLong()), address);
        agentsByAddress.put(address, agent);
        agent.applyUpdate(pendingUpdates -> {
            pendingUpdates.setWatchedEndpoints(Set.copyOf(endpoints));
            pendingUpdates.setResolvedSeeds(new HashSet<>(
                    List.of(seeds).stream().map(SimulatedAgent::getAddress).toList()));
        });
        return agent;
    }

    /** Drops the packets in one direction. Each argument is an agent address or an endpoint name. */
    void blockOneWay(String from, String to) {
        blockedPaths.add(new Path(from, to));
    }

    void blockBothWays(String a, String b) {
        blockOneWay(a, b);
        blockOneWay(b, a);
    }

    void partition(List<SimulatedAgent> firstSide, List<SimulatedAgent> secondSide) {
        firstSide.forEach(a -> secondSide.forEach(b -> blockBothWays(a.getAddress(), b.getAddress())));
    }

    void heal() {
        blockedPaths.clear();
    }

    /** Models TCP: a loss delays the packet, and later ones on its path, by an exponential retransmission timeout. */
    void transmit(String from, String to, Runnable onArrival) {
        Path path = new Path(from, to);
        if (!blockedPaths.contains(path)) {
            long dueAt = now + latencyMillis + random.nextInt(2);
            for (long retransmitMillis = 200; random.nextDouble() < lossProbability; retransmitMillis *= 2) {
                dueAt += retransmitMillis;
            }
            scheduleAt(lastArrivalAt.merge(path, dueAt, Math::max), onArrival);
        }
    }

    void scheduleAt(long timeMillis, Runnable action) {
        events.add(new Event(Math.max(now, timeMillis), eventCount++, action));
    }

    void runFor(long millis) {
        long end = now + millis;
        while (!events.isEmpty() && events.peek().dueAt() <= end) {
            Event event = events.poll();
            now = event.dueAt();
            event.action().run();
        }
        now = end;
    }

    /** Runs until {@code condition} is true, and returns the elapsed simulated milliseconds. */
    long runUntil(BooleanSupplier condition) {
        long start = now;
        while (!condition.getAsBoolean()) {
            if (now - start > TIMEOUT_MILLIS) {
                fail("the condition is still false after " + TIMEOUT_MILLIS + " simulated ms");
            }
            runFor(5);
        }
        return now - start;
    }

    long runUntilMembership(List<SimulatedAgent> agents) {
        List<String> expected =
                agents.stream().map(SimulatedAgent::getId).sorted().toList();
        return runUntil(
                () -> agents.stream().allMatch(agent -> agent.getMemberIds().equals(expected)));
    }

    long runUntilHealth(List<SimulatedAgent> agents, String endpoint, Health health) {
        return runUntil(() -> agents.stream().allMatch(agent -> agent.getHealth(endpoint) == health));
    }

    static void assertWithin(long limitMillis, long millis) {
        if (millis > limitMillis) {
            fail("took " + millis + " simulated ms, more than " + limitMillis);
        }
    }
}
