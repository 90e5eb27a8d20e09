package io.ringstream.internal.rpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.RingstreamException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeInfoTest {
    @ParameterizedTest
    @ValueSource(strings = {"noeviction", "volatile-lru", "volatile-ttl"})
    void policyThatKeepsKeysWithoutTtlIsAccepted(String policy) {
        assertEquals(policy, createNodeInfo(policy).requireSuitableFor("c").evictionPolicy());
    }

    @ParameterizedTest
    @ValueSource(strings = {"allkeys-lru", "eviction", "volatile", ""})
    void otherPolicyIsRejected(String policy) {
        var failure = assertThrows(
                RingstreamException.class, () -> createNodeInfo(policy).requireSuitableFor("c"));

        assertEquals(RingstreamException.Reason.UNSUITABLE, failure.reason());
    }

    private static NodeInfo createNodeInfo(String policy) {
        return new NodeInfo("a:1", 0, "run", "", "", policy, 0, 0, 0, null, true, false, false);
    }
}
