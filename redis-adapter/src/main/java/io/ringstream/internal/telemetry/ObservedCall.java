package io.ringstream.internal.telemetry;

import static java.util.Objects.requireNonNull;

import io.ringstream.AsyncHandler;
import io.ringstream.BatchHandler;
import io.ringstream.Delivery;
import io.ringstream.RecordHandler;
import io.ringstream.RecordId;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.produce.StreamProducer.Mode;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A publish or a handler call that a timer or a span observes. */
interface ObservedCall {
    /** Called on the handler's thread when the handler returns or throws. An asynchronous call can complete later. */
    default void onHandlerExit() {}

    /**
     * Called once when the call has its outcome.
     *
     * @param failure the failure, or null if the call succeeded
     */
    void onComplete(@Nullable Throwable failure);

    /**
     * Completes a call with the outcome of a publish.
     *
     * @param call the call to complete
     * @param mode the publish's mode; for {@code BLOCKING}, this method waits for the outcome
     * @param outcome the publish's future
     * @return {@code outcome}
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback handles both success and failure.
    static CompletableFuture<RecordId> observePublish(
            ObservedCall call, Mode mode, CompletableFuture<RecordId> outcome) {
        if (mode != Mode.BLOCKING) {
            outcome.whenComplete((_, failure) -> call.onComplete(failure));
            return outcome;
        }
        // The event loop completes this future, so a callback would run the registry's code there for every record.
        try {
            outcome.get();
            call.onComplete(null);
        } catch (ExecutionException e) {
            call.onComplete(e.getCause());
        } catch (InterruptedException e) {
            call.onComplete(e);
            Thread.currentThread().interrupt();
        }
        return outcome;
    }

    /**
     * Wraps a handler so that each of its calls is observed.
     *
     * @param mode the handler
     * @param startCall starts the observation of a call with the given records
     * @return the wrapped handler, or {@code mode} itself for a poller, which has no handler
     */
    static HandlerMode observeHandler(HandlerMode mode, Function<List<Delivery>, ObservedCall> startCall) {
        return switch (mode) {
            case HandlerMode.PerRecord(RecordHandler handler) ->
                new HandlerMode.PerRecord(record -> {
                    ObservedCall call = startCall.apply(List.of(record));
                    invokeHandler(call, () -> {
                        handler.handle(record);
                        return record;
                    });
                    call.onComplete(null);
                });
            case HandlerMode.PerBatch(BatchHandler handler, int maxRecords) ->
                new HandlerMode.PerBatch(
                        records -> {
                            ObservedCall call = startCall.apply(records);
                            invokeHandler(call, () -> {
                                handler.handle(records);
                                return records;
                            });
                            call.onComplete(null);
                        },
                        maxRecords);
            case HandlerMode.Async(AsyncHandler handler) ->
                new HandlerMode.Async(record -> {
                    ObservedCall call = startCall.apply(List.of(record));
                    CompletionStage<?> stage = invokeHandler(
                            call, () -> requireNonNull(handler.handle(record), "the handler returned no stage"));
                    return stage.whenComplete((_, failure) ->
                            call.onComplete(failure instanceof CompletionException ? failure.getCause() : failure));
                });
            case HandlerMode.Pull _ -> mode;
        };
    }

    /** Completes {@code call} only if {@code handler} throws. */
    private static <T> T invokeHandler(ObservedCall call, Callable<T> handler) throws Exception {
        T result;
        try {
            result = handler.call();
        } catch (Exception | Error failure) {
            call.onHandlerExit();
            call.onComplete(failure);
            throw failure;
        }
        call.onHandlerExit();
        return result;
    }
}
