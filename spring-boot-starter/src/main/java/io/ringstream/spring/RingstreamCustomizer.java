package io.ringstream.spring;

import io.ringstream.Ringstream;

/** A bean that modifies the client's builder, for example to add a credentials provider. */
@FunctionalInterface
public interface RingstreamCustomizer {
    /**
     * Modifies the builder before the client connects.
     *
     * @param builder the builder, to which the {@code ringstream.*} properties have been applied
     */
    void customize(Ringstream.Builder builder);
}
