package io.ringstream.membership.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * AES-GCM encryption for the frames of one connection. The key is derived from the {@link ClusterSecret} and a random
 * value from each side, and the nonce is {@code frameCount}. A replayed frame therefore fails authentication on any
 * other connection and at any other index, without use of a clock.
 */
final class FrameCipher {
    /** The prefix of the acceptor's challenge: "RSG" and the protocol version. */
    static final int MAGIC = 0x52534701;

    /** The acceptor's reply to a frame that fails authentication. */
    static final byte REJECTED = '!';

    static final int RANDOM_BYTES = 16;
    static final int TAG_BYTES = 16;

    private static final SecureRandom RANDOM = new SecureRandom();

    private final SecretKeySpec key;
    private final Cipher cipher;
    private long frameCount;

    FrameCipher(ClusterSecret clusterSecret, byte[] challenge, byte[] salt) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(clusterSecret.getKey(), "HmacSHA256"));
            mac.update(challenge);
            mac.update(salt);
            key = new SecretKeySpec(mac.doFinal(clusterSecret.getClusterName().getBytes(UTF_8)), "AES");
            cipher = Cipher.getInstance("AES/GCM/NoPadding");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK has no AES-GCM or HMAC-SHA256", e);
        }
    }

    static byte[] generateRandomBytes() {
        byte[] bytes = new byte[RANDOM_BYTES];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Returns the complete frame: the length prefix, the ciphertext and the tag. */
    byte[] encrypt(byte[] message) {
        byte[] frame = new byte[Integer.BYTES + message.length + TAG_BYTES];
        ByteBuffer.wrap(frame).putInt(message.length + TAG_BYTES);
        try {
            initForNextFrame(Cipher.ENCRYPT_MODE).doFinal(message, 0, message.length, frame, Integer.BYTES);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        return frame;
    }

    /** Authenticates and decrypts a frame without its length prefix. */
    byte[] decrypt(byte[] ciphertext) throws GeneralSecurityException {
        if (ciphertext.length < TAG_BYTES) {
            throw new AEADBadTagException("the frame is shorter than the authentication tag");
        }
        return initForNextFrame(Cipher.DECRYPT_MODE).doFinal(ciphertext);
    }

    private Cipher initForNextFrame(int mode) throws GeneralSecurityException {
        byte[] nonce = ByteBuffer.allocate(12).putLong(4, frameCount++).array();
        cipher.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
        return cipher;
    }
}
