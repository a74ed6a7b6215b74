// The functions of libcurl that Skewscope calls.
#pragma once

#include <curl/curl.h>

#include "analyzer/lazy_library.h"

namespace skewscope {

struct Libcurl : LazyLibrary {
  Libcurl() : LazyLibrary("libcurl.so.4") {}

  SKEWSCOPE_LAZY_FUNCTION(curl_easy_cleanup);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_escape);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_getinfo);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_header);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_init);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_perform);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_setopt);
  SKEWSCOPE_LAZY_FUNCTION(curl_easy_strerror);
  SKEWSCOPE_LAZY_FUNCTION(curl_free);
  SKEWSCOPE_LAZY_FUNCTION(curl_global_init);
  SKEWSCOPE_LAZY_FUNCTION(curl_mime_addpart);
  SKEWSCOPE_LAZY_FUNCTION(curl_mime_data);
  SKEWSCOPE_LAZY_FUNCTION(curl_mime_encoder);
  SKEWSCOPE_LAZY_FUNCTION(curl_mime_free);
  SKEWSCOPE_LAZY_FUNCTION(curl_mime_init);
  SKEWSCOPE_LAZY_FUNCTION(curl_mime_type);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_add_handle);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_cleanup);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_info_read);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_init);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_perform);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_poll);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_remove_handle);
  SKEWSCOPE_LAZY_FUNCTION(curl_multi_strerror);
  SKEWSCOPE_LAZY_FUNCTION(curl_slist_append);
  SKEWSCOPE_LAZY_FUNCTION(curl_slist_free_all);
  SKEWSCOPE_LAZY_FUNCTION(curl_url);
  SKEWSCOPE_LAZY_FUNCTION(curl_url_cleanup);
  SKEWSCOPE_LAZY_FUNCTION(curl_url_get);
  SKEWSCOPE_LAZY_FUNCTION(curl_url_set);
};

inline const Libcurl& libcurl() {
  static const Libcurl loaded;
  return loaded;
}

}  // namespace skewscope
