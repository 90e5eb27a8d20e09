package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.GroupInfo;
import io.ringstream.Retention;
import io.ringstream.StreamOptions;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consume.ConsumerTuning;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.node.Lua;
import io.ringstream.simulation.node.SimulatedNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Subscriptions with enough partitions to use notification streams under every {@link ConsumerTuning}. */
class ManyPartitionsTest {
    private static final String STREAM = "wide";
    private static final int PARTITION_COUNT = 600;
    private static final StreamOptions OPTIONS = StreamOptions.defaults().withPartitions(PARTITION_COUNT);

    private final List<Integer> delivered = new ArrayList<>();

    /** The actions of the lease requests for {@code STREAM}. */
    private final List<String> leaseActions = new ArrayList<>();

    private SimulationRun simulation;

    private int publishedCount;

    @Test
    void idleLeasesKeepTheirOwnersWithoutCommits() {
        runScenario(() -> {
            leaseActions.clear();
            simulation.scheduler.runFor(6000);

            assertTrue(leaseActions.size() <= 2 * 6 * ConsumerTuning.DEFAULT.maxLeaseProbesPerScan());
            assertFalse(leaseActions.contains("commit"));
            assertEquals(PARTITION_COUNT, countPartitionsOwnedBy(""));
        });
    }

    @Test
    void recordIsDeliveredWithoutTimerDelay() {
        runScenario(() -> {
            for (int record = 0; record < 50; record++) {
                publishRecords(1);
                assertTrue(
                        simulation.scheduler.runUntil(() -> delivered.size() == publishedCount, 30),
                        "record " + record);
                simulation.scheduler.runFor(137);
            }
        });
    }

    @Test
    void crashedOwnersPartitionsMoveWhenItsSessionsExpire() {
        runScenario(() -> {
            simulation.guarantees.recordLeaseDisruption();
            simulation.listRunningApplications().getLast().crash();
            publishRecords(PARTITION_COUNT);

            assertTrue(simulation.scheduler.runUntil(() -> delivered.size() == publishedCount, 3000));
        });
    }

    @Test
    void failoverRedeliversNothingAndLeasesAreBoundToNewSessions() {
        runScenario(() -> {
            publishRecords(PARTITION_COUNT);
            simulation.network.listNodes().getFirst().server.kill();
            publishRecords(PARTITION_COUNT);
            simulation.scheduler.runFor(6000);
            leaseActions.clear();
            simulation.scheduler.runFor(3000);

            assertFalse(leaseActions.contains("commit"));
            assertEquals(PARTITION_COUNT, countPartitionsOwnedBy(""));
            SimulatedNode killedNode = simulation.network.listNodes().getFirst();
            killedNode.restartWith(killedNode.getKeyspace());
        });
    }

    @Test
    void closingOwnerReleasesPartitionsImmediately() {
        runScenario(() -> {
            simulation.listRunningApplications().getLast().close();
            simulation.scheduler.runFor(1000);

            assertEquals(
                    PARTITION_COUNT,
                    countPartitionsOwnedBy(simulation.listRunningApplications().getFirst().id));
        });
    }

    private long countPartitionsOwnedBy(String agent) {
        return simulation
                .runAsOperator(() ->
                        simulation.operator.getAdminServices().getGroupAdmin().describeGroup(STREAM, "g"))
                .partitions()
                .stream()
                .map(GroupInfo.Partition::holder)
                .filter(owner -> owner != null && owner.startsWith(agent))
                .count();
    }

    private void publishRecords(int recordCount) {
        Application publisher = simulation.listRunningApplications().getFirst();
        for (int remaining = recordCount; remaining > 0; remaining--) {
            ProducerRecord record = ProducerRecord.of(null, Map.of("n", Integer.toString(publishedCount++)), 1, 100);
            publisher.loop.execute(() -> Futures.addCallbacks(
                    publisher.sendRecord(STREAM, record),
                    _ -> {},
                    failure -> simulation.scheduler.reportViolation(failure.getMessage())));
        }
    }

    private void runScenario(Runnable scenario) {
        var streamConfig = new RunConfig.StreamConfig(StreamOptions.defaults().withPartitions(1), Retention.keepAll());
        var config = new RunConfig(
                FaultLevel.SINGLE,
                3,
                2,
                List.of(streamConfig),
                Duration.ofSeconds(30),
                3000,
                0,
                false,
                false,
                false,
                0);
        simulation = new SimulationRun(1, new Lua(), null, _ -> config).addObserver(new SimulatedNode.NodeObserver() {
            @Override
            public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
                if (call.getScript().equals(Script.LEASE)) {
                    List<String> arguments = call.getArguments().stream()
                            .map(argument -> new String(argument, UTF_8))
                            .toList();
                    for (int request = 0; 3 + 2 * request < call.getKeys().size(); request++) {
                        if (new String(call.getKeys().get(2 + 2 * request), UTF_8).contains(STREAM)) {
                            leaseActions.add(arguments.get(5 + 9 * request));
                        }
                    }
                }
            }
        });
        simulation.run(() -> {
            simulation.runAsOperator(() ->
                    simulation.operator.getAdminServices().getStreamAdmin().createStream(STREAM, OPTIONS));
            for (Application agent : simulation.listRunningApplications()) {
                agent.engine.getProducerManager().getStreamProducer(STREAM).setCreationOptions(OPTIONS);
                agent.loop.execute(() -> agent.engine
                        .getConsumerManager()
                        .subscribe(
                                SubscriptionConfig.createDefault(STREAM, "g").withConcurrency(1),
                                new HandlerMode.PerRecord(record -> delivered.add(Integer.valueOf(record.get("n"))))));
            }
            simulation.scheduler.runFor(7000);
            scenario.run();
            assertEquals(
                    IntStream.range(0, publishedCount).boxed().toList(),
                    delivered.stream().sorted().toList());
        });
    }
}
