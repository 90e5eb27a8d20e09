/** The {@code ring} commands, which compare placement strategies and need no Redis. */
@NullMarked
package io.ringstream.cli.ring;

import org.jspecify.annotations.NullMarked;
