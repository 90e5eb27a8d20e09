package io.ringstream.simulation.node;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import io.ringstream.simulation.runtime.SimulatedTransport;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A simulated node behind the simulated transport. */
final class SimulatedNodeFixture implements NodeFixture {

    private final EventScheduler scheduler = new EventScheduler(1, null);
    private final SimulatedNode node = new SimulatedNode("n1:1", new Lua(), scheduler::nowMicros);
    private final BootstrapClient client;

    SimulatedNodeFixture() {
        var network = new SimulatedNetwork(scheduler);
        var loop = new SimulatedLoop(scheduler);
        network.addNode(node);
        client = new BootstrapClient(loop, new SimulatedTransport(network, loop, "client"), NodeTestBase.KEYS);
    }

    @Override
    public BootstrapClient getClient() {
        return client;
    }

    @Override
    public String getAddress() {
        return node.address;
    }

    @Override
    public <T> T runOnLoop(Supplier<CompletableFuture<T>> request) {
        CompletableFuture<T> result = request.get();
        assertTrue(scheduler.runUntil(result::isDone, 20_000));
        return result.join();
    }

    @Override
    public void flush() {
        node.flush();
    }

    @Override
    public void exhaustMemory() {
        node.server.setOutOfMemory(true);
    }

    @Override
    public void kill() {
        node.server.kill();
    }

    @Override
    public void restart() {
        node.restartWith(node.getKeyspace());
    }
}
