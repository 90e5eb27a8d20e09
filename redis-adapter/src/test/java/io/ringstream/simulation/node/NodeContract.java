package io.ringstream.simulation.node;

import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each test of a subclass on the simulated node and on a real server, so that the two cannot diverge. */
@ParameterizedClass
@EnumSource(NodeContract.NodeType.class)
abstract class NodeContract extends NodeTestBase {

    enum NodeType {
        SIMULATED,
        REAL
    }

    @Parameter
    NodeType nodeType;

    @Override
    NodeFixture createFixture() {
        return switch (nodeType) {
            case SIMULATED -> new SimulatedNodeFixture();
            case REAL -> new RealNodeFixture();
        };
    }
}
