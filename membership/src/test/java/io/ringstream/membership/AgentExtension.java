package io.ringstream.membership;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts real agents on loopback, and closes them after each test. */
final class AgentExtension implements AfterEachCallback {
    final GossipKey key = GossipKey.generate();
    private final List<Agent> startedAgents = new ArrayList<>();

    Agent start(UnaryOperator<Agent.Builder> customizer) {
        Agent agent = customizer.apply(Agent.builder().key(key)).start();
        startedAgents.add(agent);
        return agent;
    }

    Agent start() {
        return start(builder -> builder);
    }

    Agent startAndJoin(Agent seed) {
        return startAndJoin(seed, builder -> builder);
    }

    Agent startAndJoin(Agent seed, UnaryOperator<Agent.Builder> customizer) {
        return start(
                builder -> customizer.apply(builder.seeds(List.of(seed.self().address()))));
    }

    List<Agent> startCluster(int size, UnaryOperator<Agent.Builder> customizer) {
        List<Agent> agents = new ArrayList<>(List.of(start(customizer)));
        while (agents.size() < size) {
            agents.add(startAndJoin(agents.get(0), customizer));
        }
        waitForMembership(agents);
        return agents;
    }

    /** Waits until the member list of each agent contains exactly {@code agents}. */
    static void waitForMembership(List<Agent> agents) {
        List<String> expected =
                agents.stream().map(agent -> agent.self().id()).sorted().toList();
        waitUntil(() -> agents.stream().allMatch(agent -> getMemberIds(agent).equals(expected)));
    }

    static List<String> getMemberIds(Agent agent) {
        return agent.snapshot().members().stream().map(Member::id).toList();
    }

    static void waitForHealth(List<Agent> agents, Map<String, Health> expected) {
        waitUntil(() ->
                agents.stream().allMatch(agent -> agent.snapshot().endpoints().equals(expected)));
    }

    static void waitUntil(Callable<Boolean> condition) {
        await().until(condition);
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(30));
    }

    @Override
    public void afterEach(ExtensionContext context) {
        startedAgents.forEach(Agent::close);
    }
}
