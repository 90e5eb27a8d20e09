/**
 * Import from and export to an external stream, which is a plain Redis stream. Each imported record has the id of its source
 * entry, so the target stream itself holds the import's progress and no separate checkpoint can disagree with it. These classes
 * run on the caller's thread and block it.
 */
@NullMarked
package io.ringstream.internal.transfer;

import org.jspecify.annotations.NullMarked;
