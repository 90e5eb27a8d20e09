package io.ringstream.testkit;

import io.ringstream.testkit.LinkRules.Direction;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** A pending {@link FaultNetwork#dropNextReply} call. {@code replyDropped} completes when the reply is dropped. */
record ReplyDropRule(
        Direction requestDirection, Predicate<String> requestMatcher, CompletableFuture<Void> replyDropped) {
    boolean matchesRequest(Direction direction, String request) {
        try {
            return !replyDropped.isDone() && requestDirection.matches(direction) && requestMatcher.test(request);
        } catch (RuntimeException e) {
            replyDropped.completeExceptionally(e);
            return false;
        }
    }
}
