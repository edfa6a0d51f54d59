// The native methods of Fails.java.
#include <jni.h>

int *volatile nowhere;

JNIEXPORT void JNICALL Java_Fails_relay(JNIEnv *env, jclass class, jint hops) {
    if (hops == 0)
        *nowhere = 1;
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "bounce", "(I)V"), hops);
    nowhere = 0;
}

JNIEXPORT void JNICALL Java_Fails_refuse(JNIEnv *env, jclass class) {
    (*env)->FatalError(env, "the till is broken");
    nowhere = 0;
}
