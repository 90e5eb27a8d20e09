/**
 * Subscriptions. These classes connect the {@code lease}, {@code fetch} and {@code dispatch} packages, which do not use each other:
 * {@link io.ringstream.internal.consume.GroupConsumer} for one subscription, and {@code PartitionConsumer} for one partition
 * that it owns. They also report a subscription's health.
 */
@NullMarked
package io.ringstream.internal.consume;

import org.jspecify.annotations.NullMarked;
