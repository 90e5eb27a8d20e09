package io.ringstream.internal.fetch;

import io.ringstream.internal.transport.EntryPage;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * A read of known size, so that the caller can reserve memory before it starts the read, or discard it.
 *
 * @param memoryBytes the memory to reserve for the page; 0 if the page has already arrived
 * @param read starts the read
 */
record ReadPlan(int memoryBytes, Supplier<CompletableFuture<EntryPage>> read) {
    static ReadPlan completed(EntryPage page) {
        return new ReadPlan(0, () -> CompletableFuture.completedFuture(page));
    }

    CompletableFuture<EntryPage> execute() {
        return read.get();
    }

    ReadPlan mapResult(UnaryOperator<CompletableFuture<EntryPage>> mapper) {
        return new ReadPlan(memoryBytes, () -> mapper.apply(execute()));
    }
}
