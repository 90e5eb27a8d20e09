package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.protobuf.ByteString;
import io.ringstream.Retention;
import io.ringstream.Start;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.invariants.RecordChecker;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Commits that only a tail stores, or that belong to a group reset which all nodes have lost. */
class OrphanedCommitTest extends ScenarioTestBase {

    @Test
    void nextResetSkipsGenerationOfLostReset() {
        runScenario(1, () -> {
            storeCommitOfLostReset("idle");

            simulation.runAsOperator(() -> simulation
                    .operator
                    .getAdminServices()
                    .getGroupAdmin()
                    .resetGroup("s1", "idle", Start.BEGINNING, false));

            assertEquals(
                    3,
                    simulation
                            .consensusChecker
                            .getLatestState()
                            .requireStream("s1")
                            .requireGroup("idle")
                            .generation());
        });
    }

    @Test
    void commitOfLostResetDoesNotBlockPartition() {
        // The convergence check requires that this group receives every record.
        runScenario(1, () -> storeCommitOfLostReset(RecordChecker.REPLAY_GROUP));
    }

    @Test
    void retentionDoesNotTrustACommitThatOnlyTheTailHas() {
        runScenario(2, () -> {
            simulation.runAsOperator(() ->
                    simulation.operator.getAdminServices().getGroupAdmin().createGroup("s1", "late", Start.BEGINNING));
            StreamState stream = simulation.consensusChecker.getLatestState().requireStream("s1");
            var endPosition = new CommittedPosition(1, Position.END, Position.END, List.of(), List.of());
            stream.listPartitionIds()
                    .forEach(id ->
                            storeCommitAtTail(id, stream.requireGroup("late").id(), endPosition));
            simulation.runAsOperator(() -> simulation
                    .operator
                    .getAdminServices()
                    .getStreamAdmin()
                    .setRetention("s1", Retention.keepAll().withMaxRecords(1)));
            simulation.scheduler.runFor(5000);

            simulation
                    .consensusChecker
                    .getLatestState()
                    .getPartitionsById()
                    .values()
                    .forEach(partition -> assertEquals(Position.START, partition.logStart()));
            simulation.runAsOperator(() ->
                    simulation.operator.getAdminServices().getStreamAdmin().setRetention("s1", Retention.keepAll()));
        });
    }

    private void storeCommitOfLostReset(String name) {
        simulation.runAsOperator(
                () -> simulation.operator.getAdminServices().getGroupAdmin().createGroup("s1", name, Start.BEGINNING));
        StreamState stream = simulation.consensusChecker.getLatestState().requireStream("s1");
        var progress = new CommittedPosition(2, Position.START, Position.START, List.of(), List.of());
        stream.listPartitionIds()
                .forEach(id -> storeCommitAtTail(id, stream.requireGroup(name).id(), progress));
    }

    private void storeCommitAtTail(PartitionId id, int group, CommittedPosition progress) {
        Segment segment =
                simulation.consensusChecker.getLatestState().getPartition(id).activeSegment();
        ScriptCall replicateCall = new ScriptCall(Script.REPLICATE_LEASE)
                .addKey(simulation.keys.getMetaKey(id))
                .addKey(simulation.keys.getGroupsKey(id))
                .addArgument(segment.id())
                .addArgument(group)
                .addArgument(ByteString.copyFromUtf8(segment.id() + " 1 1 0 0 0 0 former-owner 1 ")
                        .concat(ByteString.copyFrom(progress.encode()))
                        .toByteArray());
        NodeState tail = simulation
                .consensusChecker
                .getLatestState()
                .getNode(segment.listNodeIds().get(segment.listNodeIds().size() - 1));
        simulation.runAsOperator(
                () -> simulation.operator.getContext().nodeClient().runScript(tail, replicateCall));
    }
}
