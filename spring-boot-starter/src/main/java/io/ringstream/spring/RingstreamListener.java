package io.ringstream.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Subscribes a bean's method to a stream. A normal return acknowledges the record, and an exception causes a retry.
 *
 * <p>The method takes a {@code Delivery}, a value that {@link RingstreamCodecs} decodes, or a value and its
 * {@code Delivery}. If the parameters are {@code List}s of these types, it receives batches. It returns {@code void}
 * or, for single records, a {@code CompletionStage}.
 *
 * <p>Every attribute may contain {@code ${placeholders}}. An empty optional attribute defaults to the corresponding
 * {@code ringstream.listener.*} property.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface RingstreamListener {
    /**
     * The stream to consume.
     *
     * @return the stream name
     */
    String stream();

    /**
     * The consumer group. Listeners in one group divide the stream's records, and each group receives all of them.
     *
     * @return the group name
     */
    String group();

    /**
     * The maximum number of calls in flight. Calls for the same key never overlap.
     *
     * @return a positive integer, or the empty string for {@code ringstream.listener.concurrency}
     */
    String concurrency() default "";

    /**
     * The maximum number of records in one call of a batch listener.
     *
     * @return a positive integer, or the empty string for {@code ringstream.listener.max-batch-size}
     */
    String maxBatchSize() default "";

    /**
     * The number of failed attempts after which a record moves to the group's dead-letter queue.
     *
     * @return a positive integer, or the empty string for {@code ringstream.listener.dead-letter-after}
     */
    String deadLetterAfter() default "";
}
