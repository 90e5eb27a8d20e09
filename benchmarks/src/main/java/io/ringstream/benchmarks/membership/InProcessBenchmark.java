package io.ringstream.benchmarks.membership;

import io.ringstream.membership.Agent;
import io.ringstream.membership.GossipKey;
import io.ringstream.membership.Health;
import io.ringstream.membership.Probe;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Measures detection and dissemination latency among five agents in this JVM. Probe results are stubbed. */
final class InProcessBenchmark {
    private static final int ROUNDS = 5;

    private final GossipKey key = GossipKey.generate();
    private final Map<String, CompletableFuture<Probe.Result>> probeResults = new ConcurrentHashMap<>();
    private final List<Agent> agents = new ArrayList<>();

    void run() throws InterruptedException {
        startMissingAgents();
        measureEndpointsAndMetadata();
        measureCrashDetection("before the restarts");
        measureRestarts();
        measureCrashDetection("after the restarts");
        agents.forEach(Agent::close);
    }

    private void measureEndpointsAndMetadata() throws InterruptedException {
        // Each measurement fails a different endpoint, and a majority of the endpoints stays up.
        List<String> endpoints = IntStream.rangeClosed(0, 4 * ROUNDS)
                .mapToObj(i -> "endpoint-" + i)
                .toList();
        agents.forEach(agent -> agent.watch(endpoints));
        LatencySamples refused =
                new LatencySamples("endpoint refuses connections and is suspected, until down in all 5 views");
        LatencySamples unresponsive =
                new LatencySamples("endpoint is unresponsive and suspected, until down in all 5 views");
        LatencySamples metadata = new LatencySamples("new metadata, until received by all 5");
        for (int round = 0; round < ROUNDS; round++) {
            measureEndpointFailure(
                    refused, endpoints.get(2 * round), CompletableFuture.completedFuture(Probe.Result.REFUSED));
            measureEndpointFailure(unresponsive, endpoints.get(2 * round + 1), new CompletableFuture<>());
        }
        Agent firstAgent = agents.getFirst();
        for (int round = 0; round < 20; round++) {
            Map<String, String> newMetadata = Map.of("round", String.valueOf(round));
            metadata.measure(
                    () -> firstAgent.setMetadata(newMetadata),
                    () -> agents.stream()
                            .allMatch(agent -> agent.snapshot().members().contains(firstAgent.self())));
        }
        agents.forEach(agent -> agent.watch(List.of()));
        List.of(refused, unresponsive, metadata).forEach(LatencySamples::print);
    }

    private void measureEndpointFailure(
            LatencySamples samples, String endpoint, CompletableFuture<Probe.Result> probeResult)
            throws InterruptedException {
        Thread.sleep(ThreadLocalRandom.current().nextInt(400, 650));
        samples.measure(
                () -> {
                    probeResults.put(endpoint, probeResult);
                    agents.getFirst().suspect(endpoint);
                },
                () -> agents.stream()
                        .allMatch(agent -> agent.snapshot().endpoints().get(endpoint) == Health.DOWN));
    }

    private void measureCrashDetection(String scenario) {
        LatencySamples crashes = new LatencySamples("halted, until removed from the other 4 views, " + scenario);
        for (int round = 0; round < ROUNDS; round++) {
            crashes.measure(agents.remove(0)::halt, this::isConverged);
            startMissingAgents();
        }
        crashes.print();
    }

    private void measureRestarts() {
        LatencySamples leaves = new LatencySamples("close(), until it returns and the other 4 views converge");
        LatencySamples joins = new LatencySamples("start(), until all 5 views converge");
        for (int restart = 0; restart < 200; restart++) {
            leaves.measure(agents.remove(0)::close, this::isConverged);
            joins.measure(this::startMissingAgents, this::isConverged);
        }
        leaves.print();
        joins.print();
    }

    private void startMissingAgents() {
        while (agents.size() < 5) {
            agents.add(Agent.builder()
                    .key(key)
                    .seeds(agents.stream()
                            .limit(1)
                            .map(agent -> agent.self().address())
                            .toList())
                    .probe(endpoint -> probeResults.getOrDefault(
                            endpoint, CompletableFuture.completedFuture(Probe.Result.REACHED)))
                    .start());
        }
        LatencySamples.waitUntil(this::isConverged);
    }

    private boolean isConverged() {
        return agents.stream().allMatch(agent -> agent.snapshot().members().size() == agents.size());
    }
}
