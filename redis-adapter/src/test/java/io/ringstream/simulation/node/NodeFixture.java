package io.ringstream.simulation.node;

import io.ringstream.internal.rpc.BootstrapClient;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One node, a client for it, and the faults that the contract tests inject. */
interface NodeFixture {

    BootstrapClient getClient();

    String getAddress();

    /** Runs {@code request} on the client's loop, and returns its result or throws a CompletionException. */
    <T> T runOnLoop(Supplier<CompletableFuture<T>> request);

    void flush();

    void exhaustMemory();

    void kill();

    /** Starts a new server process with the data of the previous one. */
    void restart();

    default void close() {}
}
