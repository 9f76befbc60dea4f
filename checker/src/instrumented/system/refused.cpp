// Calls that could block for ever, or act on a real thread or process, and are not modelled.
#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

void refuse(const char* summary) { this_execution().fail(failure_kind::misuse, summary, caller()); }

}  // namespace

#define FENCEPOST_REFUSE(name) \
  FENCEPOST_REPLACE(           \
      name, +[] { refuse("the model called " #name ", which the checker does not model"); })

FENCEPOST_REFUSE(accept);
FENCEPOST_REFUSE(accept4);
FENCEPOST_REFUSE(cnd_timedwait);
FENCEPOST_REFUSE(cnd_wait);
FENCEPOST_REFUSE(connect);
FENCEPOST_REFUSE(epoll_pwait);
FENCEPOST_REFUSE(epoll_wait);
FENCEPOST_REFUSE(eventfd_read);
FENCEPOST_REFUSE(fgetc);
FENCEPOST_REFUSE(fgets);
FENCEPOST_REFUSE(flock);
FENCEPOST_REFUSE(fork);
FENCEPOST_REFUSE(getc);
FENCEPOST_REFUSE(getchar);
FENCEPOST_REFUSE(lockf);
FENCEPOST_REFUSE(mq_receive);
FENCEPOST_REFUSE(msgrcv);
FENCEPOST_REFUSE(mtx_lock);
FENCEPOST_REFUSE(mtx_timedlock);
FENCEPOST_REFUSE(mtx_trylock);
FENCEPOST_REFUSE(pause);
FENCEPOST_REFUSE(poll);
FENCEPOST_REFUSE(ppoll);
FENCEPOST_REFUSE(pselect);
FENCEPOST_REFUSE(pthread_barrier_wait);
FENCEPOST_REFUSE(pthread_cancel);
FENCEPOST_REFUSE(pthread_clockjoin_np);
FENCEPOST_REFUSE(pthread_exit);
FENCEPOST_REFUSE(pthread_kill);
FENCEPOST_REFUSE(pthread_timedjoin_np);
FENCEPOST_REFUSE(pthread_tryjoin_np);
FENCEPOST_REFUSE(read);
FENCEPOST_REFUSE(readv);
FENCEPOST_REFUSE(recv);
FENCEPOST_REFUSE(recvfrom);
FENCEPOST_REFUSE(recvmsg);
FENCEPOST_REFUSE(select);
FENCEPOST_REFUSE(semop);
FENCEPOST_REFUSE(sigsuspend);
FENCEPOST_REFUSE(sigtimedwait);
FENCEPOST_REFUSE(sigwait);
FENCEPOST_REFUSE(sigwaitinfo);
FENCEPOST_REFUSE(system);
FENCEPOST_REFUSE(thrd_create);
FENCEPOST_REFUSE(wait);
FENCEPOST_REFUSE(waitid);
FENCEPOST_REFUSE(waitpid);

}  // namespace fencepost::detail::instrumented
