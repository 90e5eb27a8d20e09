/** The checks of the {@code doctor} command. They work on servers and clusters in any state, write nothing, and suggest fixes. */
@NullMarked
package io.ringstream.internal.diagnostics;

import org.jspecify.annotations.NullMarked;
