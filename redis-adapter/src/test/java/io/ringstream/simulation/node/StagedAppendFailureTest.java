package io.ringstream.simulation.node;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.transport.ByteSlice;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures of a staged append that only a real server and transport can produce. */
class StagedAppendFailureTest extends NodeTestBase {

    private final RealNodeFixture server = new RealNodeFixture();

    @Override
    NodeFixture createFixture() {
        return server;
    }

    @Test
    void transactionWithUnencodableCommandIsNotExecuted() {
        copyEntries(0, 1);
        runScript(createStagedAppendCall(1, ByteSlice.of(new byte[9])));

        runExpectingFailure(createStagedAppendCall(2, new ByteSlice(new byte[9], 0, 10)));

        assertOnlyFirstEntryIsStored();
    }

    @ParameterizedTest
    @ValueSource(strings = {"-multi", "-exec", "-renamenx", "-xsetid"})
    void missingPermissionDisablesStagingAndLeavesReplicaUnchanged(String rule) {
        copyEntries(0, 1);
        assertTrue(node.runOnLoop(() -> node.getClient().describeNode(node.getAddress(), false))
                .supportsStaging());
        server.executeCommand("ACL", "SETUSER", "default", rule);

        runExpectingFailure(createStagedAppendCall(2, ByteSlice.of(new byte[9])));

        assertOnlyFirstEntryIsStored();
        assertFalse(node.runOnLoop(() -> node.getClient().describeNode(node.getAddress(), false))
                .supportsStaging());
    }
}
