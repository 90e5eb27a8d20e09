/** The services that one client's packages share, for the wiring classes. */
@NullMarked
package io.ringstream.internal.context;

import org.jspecify.annotations.NullMarked;
