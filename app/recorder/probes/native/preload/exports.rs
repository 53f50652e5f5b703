//! The functions that we stand in for, where a program is linked to a simulator.
//!
//! FMI's are not among them: every FMU has the same ones, and one that called its own would reach another's.

use core::arch::naked_asm;
use core::ffi::CStr;
use core::sync::atomic::AtomicPtr;

use crate::{Address, Slot, first_call};

macro_rules! exports {
    ($($name:ident)*) => {
        $(
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                static SLOT: Slot = Slot {
                    target: AtomicPtr::new(first_call as Address),
                    // SAFETY: it ends in its only zero.
                    name: unsafe { CStr::from_bytes_with_nul_unchecked(concat!(stringify!($name), "\0").as_bytes()) },
                };
                naked_asm!("lea r11, [rip + {slot}]; jmp [r11]", slot = sym SLOT)
            }
        )*
    };
}

exports! {
    _ZN3ns39Simulator3RunEv _ZN3ns39Simulator7DestroyEv _ZN3ns39EventImpl6InvokeEv _ZN3ns39EventImpl6CancelEv
    _ZN3ns312Synchronizer9SetOriginEm _ZN3ns312Synchronizer18GetCurrentRealtimeEv _ZN3ns312Synchronizer11SynchronizeEmm
    _ZN3ns39Simulator10DoScheduleERKNS_4TimeEPNS_9EventImplE
    _ZN3ns39Simulator13DoScheduleNowEPNS_9EventImplE _ZN3ns39Simulator8ScheduleERKNS_4TimeERKNS_3PtrINS_9EventImplEEE
    _ZN3ns39Simulator11ScheduleNowERKNS_3PtrINS_9EventImplEEE
    _ZN3ns39Simulator19ScheduleWithContextEjRKNS_4TimeEPNS_9EventImplE
    _ZN3ns321RealtimeSimulatorImpl16ScheduleRealtimeERKNS_4TimeEPNS_9EventImplE
    _ZN3ns321RealtimeSimulatorImpl19ScheduleRealtimeNowEPNS_9EventImplE
    _ZN3ns321RealtimeSimulatorImpl27ScheduleRealtimeWithContextEjRKNS_4TimeEPNS_9EventImplE
    _ZN3ns321RealtimeSimulatorImpl30ScheduleRealtimeNowWithContextEjPNS_9EventImplE

    mj_step mj_step2 mj_deleteData

    helicsCreateFederateInfo helicsCreateCore helicsCreateCoreFromArgs helicsCreateValueFederate
    helicsCreateValueFederateFromConfig helicsCreateMessageFederate helicsCreateMessageFederateFromConfig
    helicsCreateCombinationFederate helicsCreateCombinationFederateFromConfig helicsFederateEnterInitializingMode
    helicsFederateEnterInitializingModeAsync helicsFederateEnterInitializingModeComplete
    helicsFederateEnterExecutingMode helicsFederateEnterExecutingModeAsync helicsFederateEnterExecutingModeComplete
    helicsFederateEnterExecutingModeIterative helicsFederateEnterExecutingModeIterativeAsync
    helicsFederateEnterExecutingModeIterativeComplete helicsFederateRequestTime helicsFederateRequestTimeAsync
    helicsFederateRequestTimeComplete helicsFederateRequestTimeIterative helicsFederateRequestTimeIterativeAsync
    helicsFederateRequestTimeIterativeComplete helicsFederateRequestTimeAdvance helicsFederateRequestNextStep
    helicsFederateDisconnect helicsFederateDisconnectAsync helicsFederateFinalize helicsFederateFinalizeAsync
    helicsFederateDestroy helicsFederateLocalError helicsFederateGlobalError
    helicsFederateGetMessage helicsFederateRegisterPublication helicsFederateRegisterTypePublication
    helicsFederateRegisterGlobalPublication helicsFederateRegisterGlobalTypePublication helicsFederateRegisterInput
    helicsFederateRegisterTypeInput helicsFederateRegisterGlobalInput helicsFederateRegisterGlobalTypeInput
    helicsFederateRegisterEndpoint helicsFederateRegisterTargetedEndpoint helicsFederateRegisterGlobalEndpoint
    helicsFederateRegisterGlobalTargetedEndpoint helicsFederateRegisterSubscription helicsFederateGetSubscription
    helicsFederateGetInputByTarget helicsFederateGetPublication helicsFederateGetPublicationByIndex
    helicsFederateGetInput helicsFederateGetInputByIndex helicsFederateGetEndpoint helicsFederateGetEndpointByIndex
    helicsPublicationPublishBytes helicsPublicationPublishString helicsPublicationPublishInteger
    helicsPublicationPublishBoolean helicsPublicationPublishDouble helicsPublicationPublishTime
    helicsPublicationPublishChar helicsPublicationPublishComplex helicsPublicationPublishVector
    helicsPublicationPublishComplexVector helicsPublicationPublishNamedPoint helicsPublicationPublishDataBuffer
    helicsInputGetBytes helicsInputGetString helicsInputGetInteger helicsInputGetBoolean helicsInputGetDouble
    helicsInputGetTime helicsInputGetChar helicsInputGetComplex helicsInputGetVector helicsInputGetComplexVector
    helicsInputGetNamedPoint helicsInputGetDataBuffer helicsEndpointSendBytes
    helicsEndpointSendBytesAt helicsEndpointSendBytesTo helicsEndpointSendBytesToAt helicsEndpointSendString
    helicsEndpointSendStringAt helicsEndpointSendStringTo helicsEndpointSendStringToAt helicsEndpointSendMessage
    helicsEndpointSendMessageZeroCopy helicsEndpointGetMessage
}
