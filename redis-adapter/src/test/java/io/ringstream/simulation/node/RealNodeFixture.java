package io.ringstream.simulation.node;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import io.ringstream.internal.transport.lettuce.ConnectionFactory;
import io.ringstream.internal.transport.lettuce.LettuceTransport;
import io.ringstream.testkit.RedisServer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** A real Redis server behind the Lettuce transport. */
final class RealNodeFixture implements NodeFixture {

    private static final long TIMEOUT_MILLIS = 20_000;
    private final RedisServer server = RedisServer.builder().appendOnly().start();
    private final ConnectionFactory connectionFactory = new ConnectionFactory(
            new ConnectionConfig(() -> null, false, null, null, UnaryOperator.identity(), TIMEOUT_MILLIS));
    private final BootstrapClient client = new BootstrapClient(
            connectionFactory.getLoop(), new LettuceTransport(connectionFactory), NodeTestBase.KEYS);

    @Override
    public void close() {
        connectionFactory.close();
        server.close();
    }

    @Override
    public BootstrapClient getClient() {
        return client;
    }

    @Override
    public String getAddress() {
        return server.address();
    }

    @Override
    public <T> T runOnLoop(Supplier<CompletableFuture<T>> request) {
        return Futures.completedVoid()
                .thenComposeAsync(_ -> request.get(), connectionFactory.getLoop())
                .orTimeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .join();
    }

    @Override
    public void flush() {
        server.call("FLUSHALL");
    }

    @Override
    public void exhaustMemory() {
        server.call("CONFIG", "SET", "maxmemory", "1");
    }

    @Override
    public void kill() {
        server.kill();
    }

    @Override
    public void restart() {
        server.restart();
    }

    /** Executes {@code command} on a separate connection. */
    void executeCommand(String... command) {
        server.call(command);
    }
}
