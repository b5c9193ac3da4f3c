// Swift cannot call variadic C functions, so each type of option has a wrapper.
#include <curl/curl.h>

#if LIBCURL_VERSION_NUM < 0x075000
#error "StreamCurl needs libcurl 7.80 or later"
#endif

static inline CURLcode stream_curl_set_number(CURL *easy, CURLoption option, long value) {
    return curl_easy_setopt(easy, option, value);
}

static inline CURLcode stream_curl_set_pointer(CURL *easy, CURLoption option, const void *value) {
    return curl_easy_setopt(easy, option, value);
}

static inline CURLcode stream_curl_set_writer(CURL *easy, CURLoption option, curl_write_callback value) {
    return curl_easy_setopt(easy, option, value);
}

static inline CURLcode stream_curl_set_before_request(CURL *easy, curl_prereq_callback value) {
    return curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, value);
}
