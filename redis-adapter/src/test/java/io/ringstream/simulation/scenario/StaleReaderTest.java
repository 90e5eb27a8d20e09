package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.Start;
import io.ringstream.StreamRecord;
import io.ringstream.internal.fetch.TailReader;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.invariants.RecordChecker;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A reader whose state lists a segment as active after it has been sealed. */
class StaleReaderTest extends ScenarioTestBase {
    private static final long READER_PAUSE_MILLIS = 1500;

    @Test
    void transactionReplayedIntoSealedReplicaIsNotRead() {
        runScenario(1, () -> {
            SimulatedNode node = getNode(0);
            TailReader reader = simulation.runAsOperator(() ->
                    simulation.operator.getFetchServices().openTailReader("s1", Start.BEGINNING, _ -> {}, () -> false));
            simulation.scheduler.runFor(500);
            String firstRunId = node.server.getRunId();
            node.planCrash(new SimulatedNode.CrashPlan() {
                @Override
                public int chooseLoggedCount(ScriptCall call, int writeCount) {
                    return call.getScript().getConnectionType() == RedisTransport.ConnectionType.WRITE
                                    && hasReplicaStream(node, call)
                            ? writeCount
                            : 0;
                }

                @Override
                public void crash() {
                    ((SimulatedLoop) simulation.operator.getContext().loop()).pause(READER_PAUSE_MILLIS);
                    node.restartWith(node.getKeyspace());
                }
            });
            waitUntil(() -> !node.server.getRunId().equals(firstRunId));
            simulation.scheduler.runFor(READER_PAUSE_MILLIS - 1);
            assertFalse(simulation.hasOutage(), "the segments have been sealed");

            // The second start replays the append, whose records the producer has stored again in the next segment.
            node.restartWith(node.getKeyspace());
            simulation.scheduler.runFor(3000);

            List<StreamRecord> records = assertDoesNotThrow(() -> reader.poll(10_000, Duration.ZERO));
            assertFalse(records.isEmpty());
            records.forEach(record -> simulation
                    .recordCheckers
                    .getFirst()
                    .checkUniqueId(RecordChecker.RecordIdentity.of(record), record.id()));
            reader.close();
        });
    }

    /** The first append to a replica only registers it, and stores no record. */
    private static boolean hasReplicaStream(SimulatedNode node, ScriptCall call) {
        return call.getKeys().stream()
                .map(key -> new String(key, UTF_8))
                .anyMatch(key -> key.contains(":s:")
                        && node.getKeyspace().getStreamKeys().contains(key));
    }
}
